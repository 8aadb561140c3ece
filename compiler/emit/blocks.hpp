// SPDX-License-Identifier: MIT
// Each of these fills in one aspect of a pass's descriptor. Where a field's meaning is unknown,
// its value is the one that has run on silicon, or else the one that Apple's compiler writes.
#pragma once

#include "compiler/target/task.hpp"
#include "compiler/target/task_stream.hpp"

namespace ane::emit {

/// The extents, the window, and the unit that computes.
void describe_computation(const target::Task& pass, target::Descriptor& descriptor);

/// The two tile DMA engines, L2, and the header's BARs and hazard flags.
void describe_movement(const target::Chain& chain, const target::Task& pass,
                       target::Descriptor& descriptor);

} // namespace ane::emit
