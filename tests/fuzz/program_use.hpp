// SPDX-License-Identifier: MIT
#pragma once

#include "compiler/program/formats.hpp"

namespace ane::fuzz {

/// Reads a program file, and relies on the result as the runtime and ane-dump do.
void read_and_use(std::span<const std::byte> file,
                  program::Purpose purpose = program::Purpose::Run);

} // namespace ane::fuzz
