// SPDX-License-Identifier: MIT
#pragma once

#include "compiler/support/byte_buffer.hpp"

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace ane::allocate {

/// The contents of BAR 1. Equal constants are stored once.
class ConstantPool {
public:
    /// Returns the offset of these bytes, whose length is a multiple of 64.
    int64_t add(std::span<const std::byte> constant);
    ByteBuffer take() && { return std::move(bytes_); }

private:
    struct Slot {
        uint32_t hash = 0; ///< Never 0 in a slot that is taken.
        uint32_t offset = 0;
    };
    void grow_index();

    ByteBuffer bytes_;
    /// Open addressing, at most half full: a map of nodes misses the cache several times as often.
    std::vector<Slot> index_;
    size_t count_ = 0;
};

} // namespace ane::allocate
