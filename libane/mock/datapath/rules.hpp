// SPDX-License-Identifier: MIT
// The settings that hang the engine, or whose effect nobody knows.
#pragma once

#include "libane/mock/datapath/task.hpp"

namespace ane::mock {

/// Throws Fault, naming the field. The rest of the datapath relies on a task having passed.
void check_settings(const Task& task);

} // namespace ane::mock
