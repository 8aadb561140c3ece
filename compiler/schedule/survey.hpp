// SPDX-License-Identifier: MIT
// What planning needs to know of each tensor and task, and the prices that it weighs them by.
#pragma once

#include "compiler/schedule/usage.hpp"

namespace ane::schedule {

/// Planning follows tensors from this size one by one, and only leaves room for the smaller.
constexpr int64_t large_tensor_bytes = ANE_L2_BYTES / 64;

/// In seconds, as all of planning's costs are.
double price_of_traffic(int64_t bytes);
/// Of a chain whose layers have been cut into passes.
double price_of_passes(const target::Chain& chain);
/// The modelled time of such a chain, but for bank conflicts.
double seconds_of_passes(const target::Chain& chain);

struct TensorFacts {
    Range tasks = {0, 0};
    int64_t l2_bytes = 0; ///< As a whole; 0 if it cannot lie there.
    int64_t row_bytes = 0;
    size_t outer_digit = 0;
    double spill_price = 0;

    bool is_large() const { return l2_bytes >= large_tensor_bytes; }
};

struct Survey {
    explicit Survey(const target::Chain& chain);

    /// The bytes of the tensors in `l2_bytes` range that are alive at each task.
    std::vector<int64_t> live_bytes(Range l2_bytes) const;
    int64_t peak_bytes() const;
    /// For the place before each task and after the last: do no fewer bytes cross the places beside
    /// it?
    std::vector<bool> waists() const;

    const target::Chain& chain;
    // By buffer.
    std::vector<Digits> digits;
    std::vector<TensorFacts> tensors;
};

} // namespace ane::schedule
