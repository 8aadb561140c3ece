// SPDX-License-Identifier: MIT
// NumPy's array files.
#pragma once

#include <ane/ane.hpp>

#include <span>

namespace ane::cli {

bool is_npy(std::span<const std::byte> file);
/// Takes any numeric type, byte order, memory order and format version. Throws InputError.
Array read_npy(std::span<const std::byte> file);
std::vector<std::byte> write_npy(const Array& array);

} // namespace ane::cli
