// SPDX-License-Identifier: MIT
#include "compiler/allocate/arena.hpp"

#include <algorithm>

namespace ane::allocate {

int64_t Arena::take(int64_t bytes) {
    int64_t address = top_;
    if (const auto gap = gaps_by_size_.lower_bound({bytes, 0}); gap != gaps_by_size_.end()) {
        address = gap->second;
        const int64_t end = remove_gap(address);
        if (address + bytes < end)
            add_gap(address + bytes, end);
    }
    taken_.emplace(address, address + bytes);
    top_ = std::max(top_, address + bytes);
    peak_ = std::max(peak_, top_);
    return address;
}

void Arena::release(int64_t address) {
    const auto region = taken_.extract(address);
    if (region.empty())
        return;
    int64_t start = address, end = region.mapped();
    if (gaps_.contains(end))
        end = remove_gap(end);
    if (auto below = gaps_.lower_bound(start); below != gaps_.begin() && (--below)->second == start)
        remove_gap(start = below->first);
    if (end == top_)
        top_ = start;
    else
        add_gap(start, end);
}

void Arena::add_gap(int64_t start, int64_t end) {
    gaps_.emplace(start, end);
    gaps_by_size_.emplace(end - start, start);
}

int64_t Arena::remove_gap(int64_t start) {
    const int64_t end = gaps_.extract(start).mapped();
    gaps_by_size_.erase({end - start, start});
    return end;
}

} // namespace ane::allocate
