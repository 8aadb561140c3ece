// SPDX-License-Identifier: MIT
#include "tools/ane-selftest/session.hpp"

#include "compiler/support/error.hpp"
#include "tools/cli/console.hpp"

#include <algorithm>

namespace ane::selftest {
namespace {

bool has(const std::vector<std::string>& names, const std::string& name) {
    return std::ranges::find(names, name) != names.end();
}

} // namespace

std::vector<Entry> select_probes(const cli::SelftestArguments& arguments) {
    std::vector<Entry> entries;
    std::vector<std::string> known;
    bool any = false;
    for (const Stage& stage : stages())
        for (const Probe& probe : stage.probes) {
            const bool wanted = (arguments.only.empty() || has(arguments.only, probe.name)) &&
                                !has(arguments.skip, probe.name);
            entries.push_back({stage, probe, {wanted ? Outcome::Pending : Outcome::Skipped}});
            // A probe is skipped by name because it hangs, and so would those that build on it.
            entries.back().lacks_prerequisite = has(arguments.skip, probe.name);
            known.push_back(probe.name);
            any |= wanted;
        }
    for (const auto* names : {&arguments.only, &arguments.skip})
        for (const std::string& name : *names)
            if (!has(known, name))
                throw InputError("there is no probe '{}'; `ane-selftest --list` shows them", name);
    if (!any)
        throw InputError("--only and --skip leave no probe to run");
    return entries;
}

Session::Session(const std::string& device, std::vector<Entry> selected)
    : bench(device), system(describe_system(*bench.device())), entries(std::move(selected)),
      at_start(driver_facts(*bench.device())) {}

const Entry* Session::failed_prerequisite(const Probe& probe) const {
    for (const Entry& entry : entries)
        if (has(probe.needs, entry.probe.name) &&
            (is_wrong(entry.finding.outcome) || entry.lacks_prerequisite))
            return &entry;
    return nullptr;
}

Finding Session::attempt(const Probe& probe) try {
    return probe.run(bench);
} catch (const std::exception& error) {
    return {Outcome::Failed, error.what()};
}

void Session::run(Entry& entry) {
    if (!out_of_service.empty()) {
        entry.finding = {Outcome::NotJudged, "the engine is out of service"};
        return;
    }
    if (entry.stage.needs_our_driver && bench.device()->has_old_driver()) {
        entry.finding = {Outcome::NotJudged, "it needs this project's driver"};
        return;
    }
    if (const Entry* failed = failed_prerequisite(entry.probe)) {
        entry.finding = {Outcome::NotJudged, "it needs " + failed->probe.name};
        entry.lacks_prerequisite = true;
        return;
    }

    const cli::Stopwatch stopwatch;
    Finding finding = attempt(entry.probe);
    entry.milliseconds = stopwatch.milliseconds();
    // A bad reset is reported to leave an engine that runs jobs wrongly. That would be blamed on
    // every later probe.
    const Probe& first = entries.front().probe;
    if (is_wrong(finding.outcome)) {
        const Finding check = &entry.probe == &first ? finding : attempt(first);
        if (check.outcome != Outcome::Agrees)
            out_of_service = fmt::format(
                "{}a plain copy fails: {}",
                &entry.probe == &first ? "" : "after " + entry.probe.name + ", ", check.detail);
    }
    entry.finding = std::move(finding);
}

std::vector<std::string> Session::names(const std::function<bool(Outcome)>& wanted) const {
    std::vector<std::string> found;
    for (const Entry& entry : entries)
        if (wanted(entry.finding.outcome))
            found.push_back(entry.probe.name);
    return found;
}

size_t Session::count(Outcome outcome) const {
    return std::ranges::count(entries, outcome, [](const Entry& e) { return e.finding.outcome; });
}

} // namespace ane::selftest
