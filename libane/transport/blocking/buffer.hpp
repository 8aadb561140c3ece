// SPDX-License-Identifier: MIT
// A buffer of an earlier driver, mapped for as long as it lives.
#pragma once

#include "libane/transport/transport.hpp"

#include <span>

namespace ane::transport::blocking {

/// Those drivers put BAR 1 in BAR 0's buffer, behind the descriptors. So a buffer that is to hold
/// weights starts with headroom for descriptors, which its user never sees.
class Buffer {
public:
    /// Both sizes are rounded up to whole pages. Throws Refusal.
    Buffer(Transport& driver, uint64_t headroom_bytes, uint64_t bytes);
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;
    ~Buffer();

    uint32_t handle() const { return handle_; }
    uint32_t headroom_bytes() const { return headroom_bytes_; }
    std::span<uint32_t> headroom() const;
    std::span<std::byte> contents() const { return memory_.subspan(headroom_bytes_); }

private:
    void free() const;

    Transport& driver_;
    uint32_t handle_ = 0;
    uint32_t headroom_bytes_ = 0;
    std::span<std::byte> memory_;
};

} // namespace ane::transport::blocking
