// SPDX-License-Identifier: MIT
// Decides, once for each entry point, which values stay on the device and which pass through host
// memory.
#pragma once

#include "compiler/program/program.hpp"

#include <set>

namespace ane::runtime {

/// It points into the entry that it was made from.
struct Routes {
    explicit Routes(const program::Entry& entry);

    /// The entry is one job that reads the inputs and writes the outputs where they lie. A run is
    /// then a single submit, with no thread of ours between the caller and the driver.
    bool direct = false;

    /// For each input and output, its places on the device, if it lives there between runs: every
    /// port of a direct entry, and otherwise state and the inputs that only the engine reads.
    /// Empty for one that lives in host memory.
    std::vector<std::vector<const program::Placement*>> inputs;
    std::vector<std::vector<const program::Placement*>> outputs;

    /// For each value, whether the host reads it during or after a run.
    std::vector<bool> read_on_host;
    /// For each value, the one whose host tensor holds it: itself, or one at least as large that
    /// is needed at another time of the run. Inputs and outputs share with none.
    std::vector<graph::ValueId> homes;

    /// The input placements that the caller or an earlier job fills, so that a run must not.
    std::set<const program::Placement*> resident_inputs;
};

} // namespace ane::runtime
