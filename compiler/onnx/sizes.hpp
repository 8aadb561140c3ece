// SPDX-License-Identifier: MIT
// Shapes and paddings that a model computes from a length known only at run time.
#pragma once

#include "compiler/onnx/notes.hpp"

namespace ane::importer {

/// A list whose entries are `offsets[i] + slopes[i] * count`.
struct Sizes {
    graph::ValueId count = 0;
    int64_t room = 0; ///< The size of an axis whose length is `count`.
    std::vector<int64_t> offsets;
    std::vector<int64_t> slopes;

    /// The entry that is the length, if one is. Throws InputError if any other depends on it.
    std::optional<int64_t> length_axis() const;
    /// The entries when the length fills its room.
    std::vector<int64_t> largest() const;
};

/// `list` in terms of the length of `x`, or else of the latest length that it is computed from.
/// Absent if there is no such length. Throws InputError if the list depends on more than that.
std::optional<Sizes> sizes_by_length(const graph::Graph& graph, const Notes& notes,
                                     graph::ValueId list, std::optional<graph::ValueId> x);

} // namespace ane::importer
