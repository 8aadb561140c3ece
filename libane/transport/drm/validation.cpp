// SPDX-License-Identifier: MIT
#include "libane/transport/drm/validation.hpp"

#include "libane/transport/drm/user_memory.hpp"

namespace ane::transport {

std::vector<uint32_t> validated_image(const drm_ane_program_create& args, ane_program& facts) {
    require(ane_check_program_create, &args);
    const auto descriptors = user_span<const std::byte>(args.descriptors, args.size);

    const size_t pages = (ane_program_image_bytes(&args) + ANE_PAGE_BYTES - 1) / ANE_PAGE_BYTES;
    std::vector<uint32_t> image(pages * ANE_PAGE_BYTES / sizeof(uint32_t));
    std::memcpy(image.data(), descriptors.data(), descriptors.size());

    ane_task task;
    require(ane_program_validate, &facts, image.data(), &args, &task);
    return image;
}

} // namespace ane::transport
