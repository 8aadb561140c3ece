// SPDX-License-Identifier: MIT
// ane-run: runs a model, and reports on the run.
#include "compiler/support/file.hpp"
#include "tools/ane-run/report.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/npy.hpp"

namespace ane::cli {
namespace {

void save(const RunArguments& arguments, const Report& report) {
    if (!arguments.output_directory.empty())
        make_directory(arguments.output_directory);
    Drafts drafts;
    for (size_t i = 0; i < report.files.size(); ++i)
        drafts.add(report.files[i], write_npy(report.results.outputs[i]));
    if (!arguments.profile.empty()) {
        const std::string trace = modelled_trace(report.session.program);
        drafts.add(arguments.profile, std::as_bytes(std::span(trace)));
    }
    drafts.publish();
}

Results run_session(Session& session, int repeat) {
    const RunOptions options = {"running", repeat};
    try {
        return run_program(session.program, session.inputs, options);
    } catch (const Error& error) {
        if (error.kind() != ANE_ERROR_INPUT || !clear_random_integers(session))
            throw;
    }
    return run_program(session.program, session.inputs, options);
}

void run(const RunArguments& arguments) {
    const std::vector<std::string> labels =
        arguments.labels.empty() ? std::vector<std::string>() : read_labels(arguments.labels);
    const Device device(arguments.device, arguments.threads);
    Session session = open_session(arguments, device);
    const DeviceDescription description = device.describe();
    if (!description.problem.empty())
        warn("using the mock device, which runs on the CPU: " + description.problem);
    if (!description.notice.empty())
        warn(description.name + ": " + description.notice);

    const Program& program = session.program;
    Report report{description.name, session, run_session(session, arguments.repeat)};
    const std::vector<Array>& outputs = report.results.outputs;
    for (const Overflow& overflow : report.results.overflows)
        warn_of_overflow(program, overflow);
    for (const std::string& node : report.results.oversized_nodes)
        warn(fmt::format("node '{}' runs on the host, and its result overflowed fp16 on its way to "
                         "the engine; scale the input down, or compile with --calibrate",
                         node));
    warn_of_non_finite(program, outputs);
    if (arguments.top > 0)
        report.classes = best_classes(program, outputs, arguments.top, labels);
    if (arguments.compare && session.compilation)
        report.comparison = compare(*session.compilation, session, device);

    report.files = output_files(arguments.output_directory, output_names(program));
    save(arguments, report);
    (arguments.json ? print_json : print_text)(report);
}

} // namespace
} // namespace ane::cli

int main(int argc, char** argv) {
    return ane::cli::run_tool("ane-run", [&] {
        const auto arguments = ane::cli::parse_run(argc, argv);
        if (arguments && arguments->list_devices)
            ane::cli::print_devices(arguments->json);
        else if (arguments)
            ane::cli::run(*arguments);
    });
}
