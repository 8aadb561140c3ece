// SPDX-License-Identifier: MIT
#include "libane/transport/blocking/buffer.hpp"

#include "libane/transport/drm/refusal.hpp"

#include <cerrno>

namespace ane::transport::blocking {
namespace {

/// Also keeps sizes below 4 GiB, where the drivers' own arithmetic wraps.
uint64_t whole_pages(uint64_t bytes) {
    drm_ane_bo_create create = {.size = bytes};
    if (bytes != 0)
        require(ane_check_bo_create, &create);
    return create.size;
}

} // namespace

Buffer::Buffer(Transport& driver, uint64_t headroom_bytes, uint64_t bytes)
    : driver_(driver), headroom_bytes_(whole_pages(headroom_bytes)) {
    const uint64_t total = whole_pages(headroom_bytes_ + whole_pages(bytes));
    drm_ane_legacy_bo_init init = {.size = total};
    if (const int error = driver_.ioctl(DRM_IOCTL_ANE_LEGACY_BO_INIT, &init))
        throw Refusal(-error, "the driver cannot allocate " + std::to_string(total) + " bytes");
    handle_ = init.handle;
    void* memory = driver_.mmap(total, init.offset);
    if (!memory) {
        const int error = errno;
        free();
        throw Refusal(error, "the driver cannot map " + std::to_string(total) + " bytes");
    }
    memory_ = {static_cast<std::byte*>(memory), total};
}

// In this order: the original driver frees the pages whether or not they are mapped.
Buffer::~Buffer() {
    driver_.munmap(memory_.data(), memory_.size());
    free();
}

void Buffer::free() const {
    drm_ane_legacy_bo_free args = {.handle = handle_};
    driver_.ioctl(DRM_IOCTL_ANE_LEGACY_BO_FREE, &args);
}

std::span<uint32_t> Buffer::headroom() const {
    return {reinterpret_cast<uint32_t*>(memory_.data()), headroom_bytes_ / sizeof(uint32_t)};
}

} // namespace ane::transport::blocking
