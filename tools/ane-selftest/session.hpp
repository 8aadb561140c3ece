// SPDX-License-Identifier: MIT
// One run of the probes, and how far it has come.
#pragma once

#include "tools/ane-selftest/probes/probe.hpp"
#include "tools/cli/arguments.hpp"

namespace ane::selftest {

struct Entry {
    const Stage& stage;
    const Probe& probe;
    Finding finding = {Outcome::Pending};
    double milliseconds = 0;
    bool lacks_prerequisite = false;
};

/// Every probe, pending or skipped. Throws InputError for an unknown name.
std::vector<Entry> select_probes(const cli::SelftestArguments& arguments);

struct Session {
    Session(const std::string& device, std::vector<Entry> selected);

    /// Judges an entry, or says why it cannot be. No failure of the device makes it throw.
    void run(Entry& entry);

    std::vector<std::string> names(const std::function<bool(Outcome)>& wanted) const;
    size_t count(Outcome outcome) const;

    Bench bench;
    System system;
    std::vector<Entry> entries;
    DriverFacts at_start;
    /// Why no more probes can run, if none can.
    std::string out_of_service;
    /// The probe that an earlier report had as running.
    std::string interrupted_in;

private:
    const Entry* failed_prerequisite(const Probe& probe) const;
    Finding attempt(const Probe& probe);
};

} // namespace ane::selftest
