// SPDX-License-Identifier: MIT
#pragma once

#include "compiler/program/program.hpp"

namespace ane::program {

/// Throws InputError unless the runtime can follow the program without a check of its own: every
/// index in range, every placement inside its buffer, every host operation true to its shape rule,
/// and every value made before it is used. What the tasks may reach is for the driver to judge.
void check(const Program& program);

} // namespace ane::program
