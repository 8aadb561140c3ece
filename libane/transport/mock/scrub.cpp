// SPDX-License-Identifier: MIT
#include "libane/transport/mock/scrub.hpp"

#include "libane/transport/drm/validation.hpp"

namespace ane::transport {
namespace {

std::vector<uint32_t> scrub_image(ane_program& facts) {
    drm_ane_program_create args = ane_builtin_describe(ANE_BUILTIN_SCRUB);
    std::vector<uint32_t> descriptors(args.size / sizeof(uint32_t));
    ane_task task;
    ane_builtin_write(ANE_BUILTIN_SCRUB, descriptors.data(), &task);
    args.descriptors = reinterpret_cast<uintptr_t>(descriptors.data());
    return validated_image(args, facts);
}

} // namespace

Scrub::Scrub()
    : image_(scrub_image(facts_)), zeros_(ANE_BUILTIN_ZERO_BYTES),
      image_mapping_(space_, std::as_writable_bytes(std::span(image_)), AddressSpace::Access::Read),
      zeros_mapping_(space_, zeros_, AddressSpace::Access::Read) {
    ane_job_init(&job_, &facts_, image_mapping_.address(), ANE_PROVEN_QUEUE);
    job_.bars[ANE_BAR_CONSTANTS] = zeros_mapping_.address();
}

} // namespace ane::transport
