// SPDX-License-Identifier: MIT
#include "libane/transport/drm/validation.hpp"

#include "libane/transport/drm/user_memory.hpp"

namespace ane::transport {

size_t image_bytes(const drm_ane_program_create& args) {
    require(ane_check_program_create, &args);
    const size_t pages = (ane_program_image_bytes(&args) + ANE_PAGE_BYTES - 1) / ANE_PAGE_BYTES;
    return pages * ANE_PAGE_BYTES;
}

std::vector<uint32_t> validated_image(const drm_ane_program_create& args, ane_program& facts) {
    std::vector<uint32_t> image(image_bytes(args) / sizeof(uint32_t));
    const auto descriptors = user_span<const std::byte>(args.descriptors, args.size);
    std::memcpy(image.data(), descriptors.data(), descriptors.size());

    ane_task task;
    require(ane_program_validate, &facts, image.data(), &args, &task);
    return image;
}

} // namespace ane::transport
