// SPDX-License-Identifier: MIT
// Fields that the mock does not act on. They must hold values that known programs have.
#pragma once

#include "libane/mock/datapath/task.hpp"

namespace ane::mock {

/// Throws Fault, naming the field.
void refuse_unexplained(const Task& task);

} // namespace ane::mock
