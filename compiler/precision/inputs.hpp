// SPDX-License-Identifier: MIT
// What fp16 would get wrong from the start, for inputs that are known.
#pragma once

#include "compiler/partition/placement.hpp"
#include "compiler/precision/ranges.hpp"

namespace ane::precision {

/// Looks only at the nodes of an imported graph that come before any convolution or product, which
/// is cheap. Behind one it would be too late: that has rounded already.
class InputFindings {
public:
    InputFindings(const graph::Graph& graph, std::span<const Sample> samples);

    /// Sends to the host the nodes that take small differences of large inputs, with what leads up
    /// to them; those that depend on a NaN; and those that read a host result beyond fp16.
    void evict(partition::Placement& placement) const;

private:
    graph::Graph front_;
    std::vector<bool> cancels_; ///< By value, like the next two.
    std::vector<bool> meets_nan_;
    std::vector<bool> oversized_;
};

} // namespace ane::precision
