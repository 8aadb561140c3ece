// SPDX-License-Identifier: MIT
// The run as a person reads it.
#pragma once

#include "tools/ane-selftest/session.hpp"

namespace ane::selftest {

void print_list(const std::vector<Entry>& entries);
void print_device(const Session& session);
/// Flushed before the probe runs, so that a frozen screen ends with its name.
void print_start(const Entry& entry, bool opens_stage);
void print_outcome(const Entry& entry);
void print_summary(const Session& session, const std::string& report_path);

} // namespace ane::selftest
