// SPDX-License-Identifier: MIT
// Why an engine cannot be used, and what to do about it, in words.
#pragma once

#include "libane/runtime/machine.hpp"

namespace ane::runtime {

/// For a machine with no engine in /dev/accel: the first thing that it lacks.
std::string explain_absence(const Machine& machine);

/// Empty unless the machine has one of Apple's chips that is not of the M1 family.
std::string explain_other_chip(const Machine& machine);

/// `error` is the errno of opening the device node at `path`.
std::string explain_failed_open(const std::string& path, int error);

} // namespace ane::runtime
