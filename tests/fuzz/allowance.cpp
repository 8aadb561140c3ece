// SPDX-License-Identifier: MIT
#include "tests/fuzz/allowance.hpp"

#include <cstddef>
#include <cstdint>

namespace ane::fuzz {
namespace {

constexpr size_t allowed_bytes = size_t{8} << 20;

thread_local size_t remaining = SIZE_MAX;

} // namespace

Allowance::Allowance() {
    remaining = allowed_bytes;
}

Allowance::~Allowance() {
    remaining = SIZE_MAX;
}

// The linker's --wrap puts this in front of the sanitizer's `operator new`.
void* real_new(size_t bytes) __asm__("__real__Znwm");
void* counted_new(size_t bytes) __asm__("__wrap__Znwm");

void* counted_new(size_t bytes) {
    // No memory holds this much, so a limit has been missed: let the sanitizer report it.
    constexpr size_t absurd_bytes = size_t{1} << 36;
    if (remaining != SIZE_MAX && bytes < absurd_bytes) {
        if (bytes > remaining) {
            remaining = SIZE_MAX;
            throw Allowance::Spent();
        }
        remaining -= bytes;
    }
    return real_new(bytes);
}

} // namespace ane::fuzz
