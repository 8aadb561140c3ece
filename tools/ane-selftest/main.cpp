// SPDX-License-Identifier: MIT
// ane-selftest: sees whether a device behaves as the mock does.
#include "compiler/support/error.hpp"
#include "tools/ane-selftest/print.hpp"
#include "tools/ane-selftest/report.hpp"
#include "tools/cli/console.hpp"

#include <fmt/ranges.h>

namespace ane::selftest {
namespace {

void warn_of_circumstances(const Session& session) {
    const std::string& problem = session.bench.device()->description().problem;
    if (session.bench.is_mock())
        cli::warn(fmt::format("{}{}this only compares the mock with the mock", problem,
                              problem.empty() ? "" : ", so "));
    if (const std::string& notice = session.bench.device()->description().notice; !notice.empty())
        cli::warn(notice);
    if (!session.interrupted_in.empty())
        cli::warn(fmt::format("the last run stopped in {0}; if that took the machine down, "
                              "add `--skip {0}`",
                              session.interrupted_in));
}

void run_probes(Session& session, const ReportFile& file, bool prints) {
    const Stage* stage = nullptr;
    for (Entry& entry : session.entries) {
        if (entry.finding.outcome == Outcome::Skipped)
            continue;
        entry.finding.outcome = Outcome::Running;
        file.write(session, false);
        if (prints && !stage)
            print_device(session);
        if (prints)
            print_start(entry, std::exchange(stage, &entry.stage) != &entry.stage);
        session.run(entry);
        if (prints)
            print_outcome(entry);
    }
    file.write(session, true);
}

void run(const cli::SelftestArguments& arguments) {
    std::vector<Entry> entries = select_probes(arguments);
    if (arguments.list)
        return arguments.json ? fmt::print("{}", list_text(entries)) : print_list(entries);

    const ReportFile file(arguments.report);
    Session session(arguments.device, std::move(entries));
    session.interrupted_in = file.unfinished_probe();
    warn_of_circumstances(session);
    if (arguments.json) {
        const cli::Progress progress("Probing");
        run_probes(session, file, false);
    } else {
        run_probes(session, file, true);
    }

    if (arguments.json)
        fmt::print("{}", report_text(session));
    else
        print_summary(session, arguments.report);
    std::fflush(stdout);
    if (const std::vector<std::string> wrong = session.names(is_wrong); !wrong.empty())
        throw SystemError("the device does not behave as the mock does in {}",
                          fmt::join(wrong, ", "));
}

} // namespace
} // namespace ane::selftest

int main(int argc, char** argv) {
    return ane::cli::run_tool("ane-selftest", [&] {
        if (const auto arguments = ane::cli::parse_selftest(argc, argv))
            ane::selftest::run(*arguments);
    });
}
