// SPDX-License-Identifier: MIT
// Everything in a program, as JSON and as text made from that JSON.
#pragma once

#include "compiler/program/formats.hpp"
#include "tools/ane-dump/timeline.hpp"
#include "tools/cli/console.hpp"

namespace ane::cli {

/// There is a timeline for each entry.
Json describe(const program::Parsed& parsed, std::span<const Timeline> timelines,
              bool with_segments);
void print_description(const Json& description);

} // namespace ane::cli
