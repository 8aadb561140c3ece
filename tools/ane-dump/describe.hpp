// SPDX-License-Identifier: MIT
// Everything in a program, as JSON and as text made from that JSON.
#pragma once

#include "compiler/program/formats.hpp"
#include "tools/cli/console.hpp"

namespace ane::cli {

Json describe(const program::Parsed& parsed);
void print_description(const Json& description);

} // namespace ane::cli
