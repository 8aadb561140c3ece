// SPDX-License-Identifier: MIT
// What the importer knows of some values beyond their type and shape.
#pragma once

#include "compiler/graph/graph.hpp"

#include <map>

namespace ane::importer {

/// Only the first `count` positions of `axis` are valid. The axis has room for two at least, so
/// that reshaping cannot confuse it with an axis of length 1.
struct Length {
    graph::ValueId count = 0; ///< Int64 of shape [1].
    int64_t axis = 0;

    bool operator==(const Length&) const = default;
};

/// What a QuantizeLinear was given, each parameter shaped to broadcast against the source.
struct Quantization {
    graph::ValueId source = 0;
    graph::Tensor scale;
    graph::Tensor zero_point;
};

struct Notes {
    std::map<graph::ValueId, Length> lengths;
    /// The counts that all lengths come from, each with the most that it can be.
    std::map<graph::ValueId, int64_t> most_chosen;
    /// The count for each tensor of flags, as exporters repeat NonZero for every use of a mask.
    std::map<graph::ValueId, graph::ValueId> counts;
    /// A sequence is a placeholder that stands for its members.
    std::map<graph::ValueId, std::vector<graph::ValueId>> sequences;
    /// The width of integers that are narrower than the byte that holds them.
    std::map<graph::ValueId, int> narrow_bits;
    std::map<graph::ValueId, Quantization> quantizations;
};

} // namespace ane::importer
