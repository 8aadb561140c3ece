// SPDX-License-Identifier: MIT
#include "tools/ane-selftest/print.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ane::selftest {
namespace {

constexpr int name_width = 24;

std::string words_for(Outcome outcome) {
    std::string words = name_of(outcome);
    std::ranges::replace(words, '_', ' ');
    return words;
}

void print_wrong(const Entry& entry) {
    const Finding& finding = entry.finding;
    fmt::print("\n{} {}\n  Claim: {}.\n  Found: {}.\n", entry.probe.name,
               words_for(finding.outcome), entry.probe.claim, finding.detail);
    if (finding.repeatable == false)
        fmt::print("  A second run gave other values.\n");
    if (!finding.behaves_as.empty())
        fmt::print("  The device behaves as `--device mock:{}` does.\n", finding.behaves_as);
}

} // namespace

void print_list(const std::vector<Entry>& entries) {
    const Stage* stage = nullptr;
    for (const Entry& entry : entries) {
        if (entry.finding.outcome == Outcome::Skipped)
            continue;
        if (const Stage* before = std::exchange(stage, &entry.stage); before != stage)
            fmt::print("{}{}\n", before ? "\n" : "", stage->title);
        fmt::print("  {:{}}{}\n", entry.probe.name, name_width, entry.probe.claim);
    }
    fmt::print("\nNot probed\n");
    for (const Unprobed& question : unprobed())
        fmt::print("  {}: {}\n", question.subject, question.reason);
}

void print_device(const Session& session) {
    const System& system = session.system;
    fmt::print("Device: {}", session.bench.device()->description().name);
    // An old driver does not say what the chip is.
    const std::string chip = session.bench.device()->has_old_driver()
                                 ? "an earlier"
                                 : fmt::format("t{:x},", system.capabilities.chip);
    if (!session.bench.is_mock())
        fmt::print(" ({} driver {}, Linux {})", chip, system.driver_version, system.kernel_release);
    fmt::print("\n");
}

void print_start(const Entry& entry, bool opens_stage) {
    if (opens_stage)
        fmt::print("\n{}\n", entry.stage.title);
    fmt::print("  {:{}}", entry.probe.name, name_width);
    std::fflush(stdout);
}

void print_outcome(const Entry& entry) {
    const Finding& finding = entry.finding;
    if (is_wrong(finding.outcome))
        fmt::print("{}  <--\n", words_for(finding.outcome));
    else
        fmt::print("{}{}{}\n", words_for(finding.outcome), finding.detail.empty() ? "" : ": ",
                   finding.detail);
}

void print_summary(const Session& session, const std::string& report_path) {
    for (const Entry& entry : session.entries)
        if (is_wrong(entry.finding.outcome))
            print_wrong(entry);
    if (!session.out_of_service.empty())
        fmt::print("\nNo more probes could run, because {}.\nSuspend or restart the machine. "
                   "`--skip NAME` then leaves out a probe that does this.\n",
                   session.out_of_service);

    fmt::print("\nProbes: {} agree, {} wrong, {} not judged, {} skipped.\n",
               session.count(Outcome::Agrees), session.names(is_wrong).size(),
               session.count(Outcome::NotJudged), session.count(Outcome::Skipped));
    fmt::print("{} open questions have no probe; --list and the report say why.\n",
               unprobed().size());
    if (session.bench.is_mock())
        fmt::print("This compared the mock with the mock, and says nothing about any hardware.\n"
                   "Report: {}\n",
                   report_path);
    else
        fmt::print("Report: {}. Please send it to the maintainers, whatever it says.\n",
                   report_path);
}

} // namespace ane::selftest
