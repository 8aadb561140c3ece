// SPDX-License-Identifier: MIT
// Lookup tables, built from the functions that they stand for, and a task that applies one.
#pragma once

#include "tests/libane/datapath/rig.hpp"

namespace rig {

/// A table with no bounds whose knot i is `knot(i)`.
ane_table table_of(uint32_t mode, uint32_t exponent, double (*knot)(double));

/// These have the modes and symmetries of Apple's.
ane_table exp2_table();
ane_table sqrt_table();
ane_table rsqrt_table();
ane_table reciprocal_table();

Bytes stream_of(const ane_table& table);
void set_up_look_up(Rig& rig, const ane_table& table, const Bits& inputs);
Bits look_up(const ane_table& table, const Bits& inputs);

} // namespace rig
