// SPDX-License-Identifier: MIT
#pragma once

#include <cstdint>
#include <map>

namespace ane::allocate {

/// First-fit placement in an address range that starts at 0 and grows as needed.
class Arena {
public:
    int64_t take(int64_t bytes);
    void release(int64_t address) { taken_.erase(address); }
    /// The end of the highest region ever taken.
    int64_t peak() const { return peak_; }

private:
    std::map<int64_t, int64_t> taken_; ///< From each region's start to its end.
    int64_t peak_ = 0;
};

} // namespace ane::allocate
