// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The driver core, for C++.
#pragma once

extern "C" {
#include "kernel/ane_args.h"
#include "kernel/ane_builtin.h"
#include "kernel/ane_engine.h"
#include "kernel/ane_history.h"
#include "kernel/ane_program.h"
}
