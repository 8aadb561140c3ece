// SPDX-License-Identifier: MIT
// ane-compile: from an ONNX model to a program file.
#include "compiler/support/file.hpp"
#include "tools/cli/compilation.hpp"
#include "tools/cli/facts.hpp"

#include <nlohmann/json.hpp>

#include <strings.h>

namespace ane::cli {
namespace {

struct Outcome {
    const char* format;
    size_t bytes;
    double milliseconds;
    std::string dump;
};

bool wants_anec(const CompileArguments& arguments) {
    if (!arguments.format.empty())
        return arguments.format == "anec";
    const std::filesystem::path extension = std::filesystem::path(arguments.output).extension();
    if (::strcasecmp(extension.c_str(), ".hwx") == 0)
        throw InputError("{}: .hwx files cannot be written; name it .anep or .anec",
                         arguments.output);
    return ::strcasecmp(extension.c_str(), ".anec") == 0 ||
           ::strcasecmp(extension.c_str(), ".ane") == 0;
}

void print_json(const CompileArguments& arguments, const Program& program, const Program& facts,
                const Outcome& outcome) {
    Json report = {{"file", arguments.output.empty() ? Json() : Json(arguments.output)},
                   {"format", outcome.format},
                   {"bytes", outcome.bytes},
                   {"compile_ms", outcome.milliseconds}};
    add_facts(report, facts);
    for (const auto& [key, tensors] :
         {std::pair("inputs", program.inputs()), std::pair("outputs", program.outputs())}) {
        report[key] = Json::array();
        for (const ane_tensor_info& tensor : tensors)
            report[key].push_back(tensor_json(tensor));
    }
    if (!arguments.compile.dump_phase.empty())
        report["dump"] = outcome.dump;
    fmt::print("{}\n", to_text(report));
}

void print_summary(const std::string& file, const Program& program, const Program& facts,
                   const Outcome& outcome) {
    for (const ane_tensor_info& tensor : program.inputs())
        if (!is_cached(tensor))
            print_line("input", tensor_text(tensor));
    for (const ane_tensor_info& tensor : program.outputs())
        if (!is_cached(tensor))
            print_line("output", tensor_text(tensor));
    print_facts(facts);
    print_line("wrote", fmt::format("{} ({}, {}) in {:.0f} ms", file, outcome.format,
                                    with_prefix(static_cast<double>(outcome.bytes), "B"),
                                    outcome.milliseconds));
}

Program described(const Blob& blob) {
    return {blob.data(), blob.size()};
}

Model open_model(const std::string& path) {
    const Progress progress("reading " + path);
    return Model(path);
}

void check_output(const CompileArguments& arguments, std::vector<SourceFile> sources) {
    sources.push_back({arguments.model, "the model"});
    if (!arguments.output.empty())
        check_destinations({arguments.output}, sources);
}

void compile(const CompileArguments& arguments) {
    const Stopwatch stopwatch;
    const bool anec = wants_anec(arguments);
    const Compilation compilation(open_model(arguments.model), arguments.compile);
    check_output(arguments, compilation.sources());
    std::string dump;
    const Blob blob =
        compilation.compile(anec ? ANE_FILE_ANEC : ANE_FILE_ANEP, arguments.json ? &dump : nullptr);
    const Outcome outcome{anec ? "anec" : "anep", blob.size(), stopwatch.milliseconds(), dump};

    // Loading it also proves that the file will be readable.
    const Program program = described(blob);
    // An .anec file does not record multiply-adds, but its maker should hear of them.
    const std::optional twin =
        anec ? std::optional(described(compilation.compile_plain())) : std::nullopt;
    const Program& facts = twin ? *twin : program;
    std::ranges::for_each(program.warnings(), warn);
    if (!arguments.output.empty())
        write_file(arguments.output, {blob.data(), blob.size()});
    if (arguments.json)
        print_json(arguments, program, facts, outcome);
    else if (arguments.compile.dump_phase.empty())
        print_summary(arguments.output, program, facts, outcome);
}

} // namespace
} // namespace ane::cli

int main(int argc, char** argv) {
    return ane::cli::run_tool("ane-compile", [&] {
        if (const auto arguments = ane::cli::parse_compile(argc, argv))
            ane::cli::compile(*arguments);
    });
}
