// SPDX-License-Identifier: MIT
// What ane-run and ane-compile both report about a program.
#pragma once

#include "tools/cli/console.hpp"

#include <ane/ane.hpp>

namespace ane::cli {

void add_facts(Json& report, const Program& program);
void print_facts(const Program& program);

/// One line of a report, under a heading.
void print_line(std::string_view heading, std::string_view text);

/// Its name, shape and type.
Json tensor_json(const ane_tensor_info& tensor);
std::string tensor_text(const ane_tensor_info& tensor);

} // namespace ane::cli
