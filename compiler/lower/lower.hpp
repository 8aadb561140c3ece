// SPDX-License-Identifier: MIT
// The last step of legalization: chooses layouts, and turns one engine segment into task IR.
#pragma once

#include "compiler/lower/cache.hpp"

namespace ane::lower {

using partition::State;

struct Options {
    /// Give each input and output a buffer of its own, in row-major order.
    bool plain_surfaces = false;
    /// Each is among the segment's inputs and outputs.
    std::vector<State> states;
    Cache cache;
};

/// A value that the host writes or reads.
struct Surface {
    graph::ValueId value = 0;
    Layout layout;
};

struct LoweredSegment {
    target::Chain chain;
    std::vector<Surface> inputs; ///< In the segment's order, like `outputs`.
    std::vector<Surface> outputs;
    std::optional<target::BufferId> cache; ///< If the segment uses it.
};

LoweredSegment lower_segment(const graph::Graph& graph, const partition::Segment& segment,
                             const Options& options);

} // namespace ane::lower
