// SPDX-License-Identifier: MIT
// An import that goes on past the nodes that it cannot convert, to learn which those are.
#pragma once

#include "compiler/onnx/document.hpp"

namespace ane::importer {

/// What stands in for a dynamic dimension.
struct TrialSizes {
    int64_t first_axis = 0;
    int64_t other_axes = 0;
};

struct Outcome {
    /// False if the node needs the rank, or the value, of something known only at run time.
    bool tried = false;
    std::string refusal;
    /// The values that converting it added are from `first` up to `end`.
    graph::ValueId first = 0;
    graph::ValueId end = 0;
};

class Trial {
public:
    Trial(const GraphDescription& model, TrialSizes sizes);

    /// Adds an input to `graph` in place of a named value, if the model declares its type and rank.
    std::optional<graph::ValueId> stand_in(graph::Graph& graph, const std::string& name);
    /// Whether compiling for each value of this stand-in would be compiling for every run.
    bool is_data(const std::string& name) const;
    /// Judges a node by its operator, opset and declared types alone. Empty if they will do.
    std::string refusal_untried(const NodeDescription& node) const;

    /// For each node that the model's outputs depend on.
    std::map<const NodeDescription*, Outcome> outcomes;
    bool guessed_a_size = false;

private:
    TrialSizes sizes_;
    std::map<std::string_view, const PortDescription*> declared_;
    std::map<std::string_view, int64_t> named_sizes_;
};

} // namespace ane::importer
