// SPDX-License-Identifier: MIT
// A run alternates between the host and the engine. This finds how few jobs it can take.
#pragma once

#include "compiler/partition/placement.hpp"

namespace ane::partition {

/// Anchors are the convolutions and products that hold 99% of the multiply-adds that the engine
/// can do. They run there whatever it takes, and all other work goes where it causes no new job.
class Stages {
public:
    /// Refers to `graph`.
    Stages(const graph::Graph& graph, const Placement& placement);

    /// Each is also true of an anchor itself.
    bool follows_anchor(const graph::Node& node) const { return follows_[node.output]; }
    bool precedes_anchor(const graph::Node& node) const { return precedes_[node.output]; }
    /// Whether its result is later combined with an anchor's, or goes into one.
    bool meets_anchor(const graph::Node& node) const { return meets_[node.output]; }

    /// The nodes that the engine could run, but not within the jobs that the anchors need.
    std::vector<const graph::Node*> left_to_host(const Placement& placement) const;

private:
    std::vector<int64_t> latest_stages(const Placement& placement) const;

    const graph::Graph& graph_;
    std::vector<bool> anchors_; ///< By the node's result, like the next three.
    std::vector<bool> follows_;
    std::vector<bool> precedes_;
    std::vector<bool> meets_;
};

/// Even stages are the host's and odd ones the engine's. This is the first that can hold the node,
/// given those of the values so far.
int64_t earliest_stage(const graph::Node& node, std::span<const int64_t> stage_of, bool on_host);

} // namespace ane::partition
