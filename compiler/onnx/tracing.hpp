// SPDX-License-Identifier: MIT
// Looks through the arithmetic that exporters write for shapes and slice bounds.
#pragma once

#include "compiler/graph/graph.hpp"

namespace ane::importer {

/// An integer: `offset`, plus element `index` of `source` if there is one.
struct Term {
    std::optional<graph::ValueId> source;
    int64_t index = 0;
    int64_t offset = 0;

    bool operator==(const Term&) const = default;
};

/// One term for each element of a short list of integers; none for any other value.
std::vector<Term> trace(const graph::Graph& graph, graph::ValueId list);

} // namespace ane::importer
