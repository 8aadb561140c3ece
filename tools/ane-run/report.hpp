// SPDX-License-Identifier: MIT
// What ane-run prints: for people, for scripts, and for Perfetto.
#pragma once

#include "tools/ane-run/compare.hpp"
#include "tools/ane-run/outputs.hpp"

namespace ane::cli {

struct Report {
    std::string device;
    const Session& session;
    Results results;
    std::vector<std::vector<Class>> classes;
    std::optional<Comparison> comparison;
    std::vector<std::string> files; ///< One for each output, or none.
};

void print_text(const Report& report);
void print_json(const Report& report);
void print_devices(bool as_json);

/// A trace in Chrome's JSON format, of one run as the cost model sees it.
std::string modelled_trace(const Program& program);

} // namespace ane::cli
