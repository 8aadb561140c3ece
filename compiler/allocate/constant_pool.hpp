// SPDX-License-Identifier: MIT
#pragma once

#include "compiler/support/byte_buffer.hpp"

#include <cstddef>
#include <cstdint>
#include <span>
#include <unordered_map>

namespace ane::allocate {

/// The contents of BAR 1. Equal constants are stored once.
class ConstantPool {
public:
    /// Returns the offset of these bytes, whose length is a multiple of 64.
    int64_t add(std::span<const std::byte> constant);
    ByteBuffer take() && { return std::move(bytes_); }

private:
    ByteBuffer bytes_;
    std::unordered_map<uint64_t, size_t> offset_by_hash_;
};

} // namespace ane::allocate
