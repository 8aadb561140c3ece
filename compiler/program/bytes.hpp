// SPDX-License-Identifier: MIT
// Bounds-checked access to the bytes of a program file.
#pragma once

#include "compiler/support/error.hpp"

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace ane::program {

static_assert(std::endian::native == std::endian::little, "every format is little-endian");

using Bytes = std::span<const std::byte>;

inline Bytes slice(Bytes bytes, uint64_t offset, uint64_t size, std::string_view what) {
    if (offset > bytes.size() || size > bytes.size() - offset)
        throw InputError("the file is truncated or damaged: {} is out of bounds; copy or compile "
                         "it again",
                         what);
    return bytes.subspan(offset, size);
}

template <typename Record>
Record load(Bytes bytes, uint64_t offset, std::string_view what) {
    static_assert(std::has_unique_object_representations_v<Record>, "a record has no padding");
    Record record;
    std::memcpy(&record, slice(bytes, offset, sizeof record, what).data(), sizeof record);
    return record;
}

template <typename Record>
void store(std::span<std::byte> bytes, size_t offset, const Record& record) {
    static_assert(std::has_unique_object_representations_v<Record>, "a record has no padding");
    std::memcpy(bytes.subspan(offset, sizeof record).data(), &record, sizeof record);
}

} // namespace ane::program
