// SPDX-License-Identifier: MIT
// Scheduling: in what order and in what pieces do layers run, and what stays in L2?
#pragma once

#include "compiler/target/task.hpp"
#include "compiler/target/weight_format.hpp"

namespace ane::schedule {

/// Replaces each whole layer with tiled passes that fit the hardware's extents and memories.
/// Returns the passes before which L2 holds nothing, if the chain is too long for one job.
std::vector<uint32_t> run(target::Chain& chain, bool attested_only,
                          target::WeightFormat weights = target::WeightFormat::Fp16);

} // namespace ane::schedule
