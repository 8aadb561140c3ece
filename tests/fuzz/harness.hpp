// SPDX-License-Identifier: MIT
// What every fuzzer has in common.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

/// libFuzzer's own mutations. Returns the new size.
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace ane::fuzz {

using Bytes = std::span<const std::byte>;

/// Each target defines this. It returns whether the input was accepted, or refuses it by throwing
/// InputError. Any other exception is a fault.
bool accepts(Bytes input);

} // namespace ane::fuzz
