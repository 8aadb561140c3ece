// SPDX-License-Identifier: MIT
// The JSON report, and the file that holds it.
#pragma once

#include "tools/ane-selftest/session.hpp"

#include <filesystem>

namespace ane::selftest {

/// With the driver's state as it is now.
std::string report_text(const Session& session);
/// What `--list --json` prints.
std::string list_text(const std::vector<Entry>& entries);

class ReportFile {
public:
    explicit ReportFile(std::filesystem::path path);

    /// The probe that the report already there has as running, if any.
    std::string unfinished_probe() const;
    /// Replaces the file at one stroke, and returns once that would outlast a reset. A pipe or a
    /// device gets only the finished report.
    void write(const Session& session, bool finished) const;

private:
    std::filesystem::path path_;
    bool is_stream_;
};

} // namespace ane::selftest
