// SPDX-License-Identifier: MIT
#include "compiler/allocate/arena.hpp"

#include <algorithm>

namespace ane::allocate {

int64_t Arena::take(int64_t bytes) {
    int64_t address = 0;
    for (const auto& [start, end] : taken_) {
        if (start - address >= bytes)
            break;
        address = end;
    }
    taken_.emplace(address, address + bytes);
    peak_ = std::max(peak_, address + bytes);
    return address;
}

} // namespace ane::allocate
