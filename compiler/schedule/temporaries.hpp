// SPDX-License-Identifier: MIT
// The tensors between the parts of a task that scheduling splits.
#pragma once

#include "compiler/target/task.hpp"

#include <limits>

namespace ane::schedule {

/// Stands for the buffer between two tasks until the split is chosen.
constexpr target::BufferId pending = std::numeric_limits<target::BufferId>::max();

int64_t packed_bytes(const target::PerAxis& sizes);
/// In the pending buffer.
target::View packed_view(const target::PerAxis& sizes);

/// Adds the scratch buffer in which `writer` leaves the first source of `reader`.
void connect(target::Chain& chain, target::Task& writer, target::Task& reader);

} // namespace ane::schedule
