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

/// Its name, type and shape, which is that of `value` if there is one.
Json tensor_json(const ane_tensor_info& tensor, const Array* value = nullptr);
std::string tensor_text(const ane_tensor_info& tensor, const Array* value = nullptr);
/// Whether it is state that grows, of which there is too much to list for people.
bool is_cached(const ane_tensor_info& tensor);

} // namespace ane::cli
