// SPDX-License-Identifier: MIT
// Changes that move a task's transfers, and keep in step the fields that must agree.
#pragma once

#include "compiler/target/task_stream.hpp"
#include "tests/kernel/soundness/random.hpp"

namespace soundness {

/// Makes one, which may not apply to the task or not fit its fields.
void edit_transfers(ane::target::Descriptor& task, Random& random);

} // namespace soundness
