// SPDX-License-Identifier: MIT
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

namespace ane::allocate {

/// The contents of BAR 1. Equal constants are stored once.
class ConstantPool {
public:
    /// Returns the offset of these bytes, whose length is a multiple of 64.
    int64_t add(std::span<const std::byte> constant);
    std::vector<std::byte> take() && { return std::move(bytes_); }

private:
    std::vector<std::byte> bytes_;
    std::unordered_map<size_t, size_t> offset_by_hash_;
};

} // namespace ane::allocate
