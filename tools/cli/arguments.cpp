// SPDX-License-Identifier: MIT
#include "tools/cli/arguments.hpp"

#include "compiler/support/error.hpp"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include <iostream>

namespace ane::cli {
namespace {

constexpr const char* exit_statuses =
    "Exit status: 0 success; 2 bad input or a refused model; 1 a device or system failure.";

/// Each use of the option takes one value, so that MODEL may follow it.
CLI::Option* add_repeatable(CLI::App& app, const std::string& names, std::vector<std::string>& into,
                            const std::string& form, const std::string& help) {
    return app.add_option(names, into, help)->type_name(form)->allow_extra_args(false);
}

CLI::Option* add_count(CLI::App& app, const std::string& name, int& into, int least, int most,
                       const std::string& help) {
    return app.add_option(name, into, help)
        ->type_name("N")
        ->check(CLI::Range(least, most).description(""));
}

void add_image_flags(CLI::App& app, ImageFlags& flags) {
    app.option_defaults()->group("Pictures");
    app.add_option("--mean", flags.mean, "Subtracted from each pixel (default for RGB: ImageNet's)")
        ->type_name("R,G,B")
        ->delimiter(',')
        ->allow_extra_args(false);
    app.add_option("--std", flags.deviation, "Then divided by (default for RGB: ImageNet's)")
        ->type_name("R,G,B")
        ->delimiter(',')
        ->allow_extra_args(false);
    app.add_option("--pixel-max", flags.pixel_max, "White, before --mean and --std (default: 1)")
        ->type_name("X");
    app.add_option("--fit", flags.fit, "Keep the centre (the default), or distort the whole")
        ->type_name("crop|stretch")
        ->check(CLI::IsMember({"crop", "stretch"}).description(""));
    app.add_flag("--bgr", flags.bgr, "Give the channels as blue, green, red");
}

void add_compile_flags(CLI::App& app, CompileFlags& flags) {
    app.option_defaults()->group("Compiling");
    add_repeatable(app, "--shape", flags.shapes, "NAME=1x3x224x224", "Fix dynamic dimensions");
    add_repeatable(app, "--const", flags.constants, "NAME=FILE", "Fix an input at compile time");
    add_repeatable(app, "--state", flags.states, "INPUT=OUTPUT",
                   "Keep this pair on the device between runs; * on both sides matches many");
    add_count(app, "--context", flags.context, 1, INT32_MAX,
              "The most tokens in state that grows (default: 1024)");
    app.add_option("--buckets", flags.buckets, "The lengths to compile such a model for")
        ->type_name("N,N,...")
        ->delimiter(',')
        ->allow_extra_args(false);
    add_repeatable(app, "--calibrate", flags.calibration, "NAME=FILE",
                   "Sample inputs from which to choose fp16-safe scales");
    app.add_option("--weights", flags.weights,
                   "How weights are stored: fp16 is the default, and the others are lossy")
        ->type_name("fp16|int8|palette4")
        ->check(CLI::IsMember({"fp16", "int8", "palette4"}).description(""));
    app.add_flag("--no-host", flags.no_host, "Refuse rather than run any node on the host");
    app.add_flag("--attested-only", flags.attested_only,
                 "Use no descriptor form that rests on a guess");
    app.add_flag("--no-rescale", flags.no_rescale,
                 "Round weights to fp16 as they are, with no scaling for accuracy");
    app.add_option("--dump", flags.dump_phase, "Print the model after this phase")
        ->type_name("import|fuse|legalize|schedule|allocate|emit");
    add_image_flags(app, flags.image);
}

void add_device(CLI::App& app, std::string& device) {
    app.add_option("--device", device,
                   "The device; also mock:SWITCH=VALUE,... (default: $ANE_DEVICE, or auto)")
        ->type_name("auto|mock|PATH");
}

void add_basics(CLI::App& app, bool& json) {
    app.add_flag("--json", json, "Print one JSON object, and nothing else, on stdout");
    app.set_version_flag("--version", app.get_name() + " " ANE_VERSION);
    app.footer(exit_statuses);
    app.get_formatter()->column_width(28);
}

[[noreturn]] void refuse(const CLI::App& app, std::string_view cause) {
    throw InputError("{}; see `{} --help`", cause, app.get_name());
}

bool is_number(const char* word) {
    char* end = nullptr;
    std::strtof(word, &end);
    return end != word && *end == '\0';
}

/// The arguments, last first as CLI11 wants them. "--mean 1 2 3" becomes "--mean 1,2,3": an option
/// that took any number of words would also take MODEL.
std::vector<std::string> words_of(int argc, char** argv) {
    std::vector<std::string> words;
    for (int i = 1; i < argc; ++i) {
        const std::string_view flag = words.size() >= 2 ? words.end()[-2].c_str() : "";
        if ((flag == "--mean" || flag == "--std") && is_number(argv[i]))
            words.back().append(",").append(argv[i]);
        else
            words.emplace_back(argv[i]);
    }
    std::ranges::reverse(words);
    return words;
}

/// What --help says, as the table from which tools/packaging makes manual pages and completions.
nlohmann::ordered_json table_of(const CLI::App& app) {
    nlohmann::ordered_json table = {{"description", app.get_description()},
                                    {"footer", app.get_footer()}};
    for (const CLI::Option* option : app.get_options()) {
        const bool repeats = option->get_expected_max() > 1;
        table["options"].push_back({{"names", option->get_name(option->get_positional(), true)},
                                    {"value", option->get_type_name()},
                                    {"repeats", repeats},
                                    {"group", option->get_group()},
                                    {"help", option->get_description()}});
    }
    return table;
}

/// False if there is nothing more to do.
bool parse(CLI::App& app, int argc, char** argv) {
    // Only for the build, so it is not among the options.
    if (argc == 2 && argv[1] == std::string_view("--internal-option-table")) {
        std::cout << table_of(app) << '\n';
        return false;
    }
    try {
        app.parse(words_of(argc, argv));
        return true;
    } catch (const CLI::Success& answered) {
        app.exit(answered);
        return false;
    } catch (const CLI::ParseError& error) {
        refuse(app, error.what());
    }
}

} // namespace

std::optional<RunArguments> parse_run(int argc, char** argv) {
    constexpr int most_runs = 100'000'000;
    constexpr int most_threads = 1024;
    RunArguments arguments;
    CLI::App app("Runs a model on the Neural Engine, or on a mock of it.", "ane-run");
    app.add_option("MODEL", arguments.model, "An .onnx, .anep, .anec or .hwx file")->type_name("");
    add_repeatable(app, "-i,--input", arguments.inputs, "[NAME=]FILE",
                   "An .npy, .pb, JPEG or PNG file; with none, inputs are random");
    app.add_option("-o,--output", arguments.output_directory, "Write each output here as .npy")
        ->type_name("DIR");
    add_device(app, arguments.device);
    CLI::Option* top =
        add_count(app, "--top", arguments.top, 1, INT32_MAX, "Print the best classes");
    app.add_option("--labels", arguments.labels, "The classes' names, one on each line")
        ->type_name("FILE")
        ->needs(top);
    add_count(app, "--repeat", arguments.repeat, 1, most_runs, "Timed runs (default: 1)");
    add_count(app, "--threads", arguments.threads, 0, most_threads,
              "Threads for the mock and host nodes (default: one per processor)");
    app.add_option("--seed", arguments.seed, "Seed for random inputs (default: 0)")->type_name("N");
    app.add_flag("--compare", arguments.compare, "Measure the error against fp32 on the host");
    app.add_option("--profile", arguments.profile, "Write a Perfetto trace of the modelled times")
        ->type_name("FILE");
    app.add_flag("--list-devices", arguments.list_devices,
                 "List the devices, say why an engine cannot be used, and exit");
    add_basics(app, arguments.json);
    add_compile_flags(app, arguments.compile);
    if (!parse(app, argc, argv))
        return std::nullopt;
    if (arguments.model.empty() && !arguments.list_devices)
        refuse(app, "MODEL is required");
    return arguments;
}

std::optional<CompileArguments> parse_compile(int argc, char** argv) {
    CompileArguments arguments;
    CLI::App app("Compiles an ONNX model for the M1's Neural Engine.", "ane-compile");
    app.add_option("MODEL", arguments.model, "An .onnx file")->type_name("")->required();
    app.add_option("-o,--output", arguments.output, "The program to write")->type_name("FILE");
    app.add_option("--format", arguments.format,
                   "The file's format (default: anec for .anec and .ane, or else anep)")
        ->type_name("anep|anec")
        ->check(CLI::IsMember({"anep", "anec"}).description(""));
    app.add_flag("--short-header", arguments.compile.short_header,
                 "Start an .anec's payload at 0x800, for eiln's current libane");
    add_basics(app, arguments.json);
    add_compile_flags(app, arguments.compile);
    if (!parse(app, argc, argv))
        return std::nullopt;
    if (arguments.output.empty() && arguments.compile.dump_phase.empty())
        refuse(app, "-o FILE is required");
    return arguments;
}

std::optional<DumpArguments> parse_dump(int argc, char** argv) {
    DumpArguments arguments;
    CLI::App app("Prints every task and field of a compiled program.", "ane-dump");
    app.add_option("PROGRAM", arguments.program, "An .anep, .anec or .hwx file")
        ->type_name("")
        ->required();
    app.add_flag("--layers", arguments.layers, "Give each layer's costs, and leave out the tasks");
    const CLI::Option* bandwidth =
        app.add_option("--bandwidth", arguments.bandwidth, "Model a memory of this speed")
            ->type_name("GB/s");
    const auto is_named = [](const std::string& path) {
        return path.empty() ? "needs a file" : "";
    };
    app.add_option("--roofline", arguments.roofline, "Draw the layers under the roofline, as SVG")
        ->type_name("FILE")
        ->check(is_named);
    app.add_option("--l2-map", arguments.l2_map, "Draw what L2 holds over time, as SVG")
        ->type_name("FILE")
        ->check(is_named);
    app.add_option("--entry", arguments.entry, "Only this entry point (pictures: the first)")
        ->type_name("NAME");
    add_basics(app, arguments.json);
    if (!parse(app, argc, argv))
        return std::nullopt;
    const bool plausible = arguments.bandwidth >= 0.1 && arguments.bandwidth <= 1e6;
    if (*bandwidth && !plausible)
        refuse(app, "--bandwidth takes GB/s, from 0.1 to 1000000");
    return arguments;
}

std::optional<SelftestArguments> parse_selftest(int argc, char** argv) {
    SelftestArguments arguments;
    CLI::App app("Sees whether a Neural Engine behaves as the mock does, and which guesses about "
                 "it are wrong.\nIt may hang the engine, and at worst the machine: save your work.",
                 "ane-selftest");
    add_device(app, arguments.device);
    app.add_option("-o,--report", arguments.report,
                   "The report, updated as the probes run (default: " + arguments.report + ")")
        ->type_name("FILE");
    add_repeatable(app, "--only", arguments.only, "NAME", "Run this probe, and no unnamed one")
        ->delimiter(',');
    add_repeatable(app, "--skip", arguments.skip, "NAME", "Leave this probe out")->delimiter(',');
    app.add_flag("--list", arguments.list, "List the probes, and what is not probed, and exit");
    add_basics(app, arguments.json);
    app.footer("Exit status: 0 nothing disagrees; 1 a disagreement or a device failure; "
               "2 bad usage.");
    if (!parse(app, argc, argv))
        return std::nullopt;
    if (arguments.report.empty())
        refuse(app, "--report needs a file name");
    return arguments;
}

} // namespace ane::cli
