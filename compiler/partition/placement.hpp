// SPDX-License-Identifier: MIT
// Decides which of a graph's operations run on the host.
#pragma once

#include "compiler/graph/graph.hpp"

#include <map>

namespace ane::partition {

/// An operation is known by its origin, which every rewrite preserves.
class Placement {
public:
    /// The first reason stands.
    void send_to_host(const graph::Node& node, std::string_view reason) {
        reasons_.emplace(node.origin.step, reason);
    }
    bool on_host(const graph::Node& node) const { return reasons_.contains(node.origin.step); }
    const std::string& reason(const graph::Node& node) const {
        return reasons_.at(node.origin.step);
    }

private:
    std::map<uint32_t, std::string> reasons_;
};

/// Gives each operation of an imported graph an origin of its own.
void number_steps(graph::Graph& graph);

/// Adds to `placement` the operations that the engine cannot run.
Placement place_by_constraints(const graph::Graph& graph, Placement placement);

/// Adds those that had better run on the host too: to be exact, or to save a job. With
/// `engine_only`, the user accepts comparisons of rounded numbers.
Placement place_by_preference(const graph::Graph& graph, Placement placement, bool engine_only);

} // namespace ane::partition
