// SPDX-License-Identifier: MIT
// Divides a list of layers into parts of about equal time, where few bytes are alive.
#pragma once

#include "compiler/target/task.hpp"

namespace ane::schedule {

bool can_divide(std::span<const target::Task> layers);

/// About `count` parts, in order, and at least two if can_divide(). A layer that is longer than a
/// part is replaced with pieces. `chain` has the buffers.
std::vector<std::vector<target::Task>> divide(const target::Chain& chain,
                                              std::span<const target::Task> layers, double count);

} // namespace ane::schedule
