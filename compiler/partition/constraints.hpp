// SPDX-License-Identifier: MIT
// What keeps a core operation off the engine. The later phases handle all else, at any size.
#pragma once

#include "compiler/graph/graph.hpp"

namespace ane::partition {

/// A check, paired with the sentence that explains it in a refusal, a report and the manual.
struct Constraint {
    std::string_view sentence;
    bool (*holds)(const graph::Graph&, const graph::Node&);
};

std::span<const Constraint> engine_constraints();

} // namespace ane::partition
