// SPDX-License-Identifier: MIT
// The 33-knot lookup tables that apply every activation but ReLU.
#pragma once

#include "compiler/graph/operation.hpp"
#include "kernel/registers/ane_regs.h"

namespace ane::emit {

ane_table make_table(const graph::Unary& function);

} // namespace ane::emit
