// SPDX-License-Identifier: MIT
// The few fp16 values that best stand for some weights.
#pragma once

#include "compiler/support/half.hpp"

#include <vector>

namespace ane::emit {

class Palette {
public:
    /// Fits by k-means, with no randomness. The weights are finite. Up to `size` distinct values, a
    /// power of two, are kept exactly, and so is zero if it is common or `needs_zero`.
    Palette(std::span<const Half> weights, size_t size, bool needs_zero);

    std::span<const Half> entries() const { return entries_; }

    /// For weights by tap and then by filter.
    std::vector<uint8_t> indices(std::span<const Half> weights, size_t filters) const;

private:
    uint8_t nearest(float value) const;

    std::vector<Half> entries_;  ///< Ascending.
    std::vector<float> values_;  ///< The same.
    std::vector<float> borders_; ///< Between each and the next.
};

} // namespace ane::emit
