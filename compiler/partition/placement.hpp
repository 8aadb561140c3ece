// SPDX-License-Identifier: MIT
// Decides which of the model's nodes run on the host.
#pragma once

#include "compiler/graph/graph.hpp"

#include <map>

namespace ane::partition {

/// All the core operations of one model node run in the same place, so a node is known by its
/// origin, which every rewrite preserves.
class Placement {
public:
    void send_to_host(const graph::Node& node, std::string_view reason) {
        reasons_.emplace(node.origin.name, reason);
    }
    bool on_host(const graph::Node& node) const { return reasons_.contains(node.origin.name); }
    const std::string& reason(const graph::Node& node) const {
        return reasons_.at(node.origin.name);
    }

private:
    std::map<std::string, std::string> reasons_;
};

/// Adds to `placement` every node of an imported graph that has to, or had better, run on the host.
Placement place(const graph::Graph& graph, Placement placement);

/// Sends to the host the origins of the nodes that overflow in a legalized graph, and says whether
/// there were any. `ranges` is from measure_ranges(), and may be empty.
bool evict_overflows(const graph::Graph& legal, std::span<const float> ranges,
                     Placement& placement);

} // namespace ane::partition
