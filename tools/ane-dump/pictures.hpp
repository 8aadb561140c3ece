// SPDX-License-Identifier: MIT
// Pictures of a run, as the text of SVG files.
#pragma once

#include "tools/ane-dump/timeline.hpp"

namespace ane::cli {

std::string draw_roofline(const Timeline& timeline, std::string_view program_name);
std::string draw_l2_map(const Timeline& timeline, std::string_view program_name);

} // namespace ane::cli
