// SPDX-License-Identifier: MIT
// Restates the views of a tensor in DRAM for a copy of it that lies in L2 in Apple's order.
#pragma once

#include "compiler/target/task.hpp"

namespace ane::schedule {

class Relayout {
public:
    /// `whole` has its columns adjacent. Its elements are to lie in buffer `l2`.
    Relayout(const target::View& whole, target::BufferId l2);

    /// Nothing if the view leaves the tensor, or if one of its axes runs across two that L2 keeps
    /// apart.
    std::optional<target::View> operator()(const target::View& view) const;

private:
    struct Digit {
        int64_t size;
        int64_t dram_stride;
        int64_t l2_stride;
    };

    /// The distance in L2 for a distance in DRAM. Takes `times` that from each digit's `room`.
    std::optional<int64_t> convert(int64_t distance, int64_t times,
                                   std::vector<int64_t>& room) const;

    int64_t origin_;
    target::BufferId l2_;
    std::vector<Digit> digits_; ///< From the longest stride in DRAM.
};

} // namespace ane::schedule
