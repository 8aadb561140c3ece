// SPDX-License-Identifier: MIT
#pragma once

#include <cstdint>
#include <map>
#include <set>

namespace ane::allocate {

/// Best-fit placement in an address range that starts at 0 and grows as needed.
class Arena {
public:
    int64_t take(int64_t bytes);
    void release(int64_t address);
    /// The end of the highest region ever taken.
    int64_t peak() const { return peak_; }

private:
    void add_gap(int64_t start, int64_t end);
    /// Returns its end.
    int64_t remove_gap(int64_t start);

    // From each region's start to its end.
    std::map<int64_t, int64_t> taken_;
    std::map<int64_t, int64_t> gaps_;
    std::set<std::pair<int64_t, int64_t>> gaps_by_size_; ///< With their starts.
    int64_t top_ = 0;
    int64_t peak_ = 0;
};

} // namespace ane::allocate
