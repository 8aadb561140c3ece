// SPDX-License-Identifier: MIT
// The MAC array at a single position. Its lanes run across filters, so it takes weights in the
// stream's own order, and touches each only once.
#pragma once

#include "libane/mock/datapath/stream_decoder.hpp"

namespace ane::mock {

/// What one position gives to each tap.
class Pixel {
public:
    /// From `count` values that lie `stride` apart.
    void load(const Half* values, size_t count, size_t stride);
    /// Gives a sum for each filter. Fails if one might overflow, or if an operand is infinite.
    bool try_accumulate(const Ocg& ocg, double* sums) const;

private:
    size_t taps_ = 0;
    Buffer<Half> gathered_;
    Buffer<float> units_, thresholds_;
};

} // namespace ane::mock
