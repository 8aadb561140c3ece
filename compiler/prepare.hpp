// SPDX-License-Identifier: MIT
// The phases that work on the graph IR: placement, fusion, legalization and scaling.
#pragma once

#include "compiler/compile.hpp"
#include "compiler/partition/placement.hpp"

namespace ane::compiler {

/// Leaves `graph` ready to be lowered, and reports on it in `entry`. Only the weights that it then
/// holds stay alive.
partition::Placement prepare(graph::Graph& graph, const Options& options, program::Entry& entry);

/// Shows the representation after `phase`, if the options ask for it.
template <typename Representation>
void dump(const Options& options, std::string_view phase, const Representation& representation) {
    if (options.dump && options.dump_phase == phase)
        options.dump(to_string(representation));
}

} // namespace ane::compiler
