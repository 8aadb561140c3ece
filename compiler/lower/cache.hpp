// SPDX-License-Identifier: MIT
// How state that grows lies in DRAM: one row for each token, which holds its share of every tensor.
// An input and the output that continues it then start at the same address, so appending writes
// one row, and moving the buffer's start by a row makes that output the next run's input.
#pragma once

#include "compiler/lower/layout.hpp"
#include "compiler/partition/boundary.hpp"

#include <map>

namespace ane::lower {

struct GrowingState {
    partition::State values;
    int64_t axis = 0;
};

struct Cache {
    int64_t row_bytes = 0;
    int64_t rows = 0;
    /// Of each input and output. Their `buffer` is left for the segment that uses them.
    std::map<graph::ValueId, Layout> layouts;
};

/// The rows depend only on the shapes of one token, and so are the same at every length.
Cache lay_out_cache(const graph::Graph& graph, std::span<const GrowingState> states);

/// With this lane the host copies whole rows.
Lane innermost_lane(const graph::Shape& shape);

} // namespace ane::lower
