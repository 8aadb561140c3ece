// SPDX-License-Identifier: MIT
#include "tools/ane-run/session.hpp"

#include "compiler/support/file.hpp"
#include "compiler/support/half.hpp"
#include "tools/ane-run/outputs.hpp"
#include "tools/cli/console.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace ane::cli {
namespace {

void warn_of_unused_flags(const RunArguments& arguments) {
    const CompileFlags& flags = arguments.compile;
    for (const auto& [name, given] :
         {std::pair("--shape", !flags.shapes.empty()),
          std::pair("--const", !flags.constants.empty()),
          std::pair("--state", !flags.states.empty()), std::pair("--context", flags.context != 0),
          std::pair("--buckets", !flags.buckets.empty()),
          std::pair("--calibrate", !flags.calibration.empty()),
          std::pair("--weights", !flags.weights.empty()),
          std::pair("--no-rescale", flags.no_rescale),
          std::pair("--dump", !flags.dump_phase.empty())})
        if (given)
            warn(fmt::format("{} has no effect, as {} is already compiled", name, arguments.model));
}

void check_restrictions(const Program& program, const RunArguments& arguments) {
    if (arguments.compare)
        throw InputError("--compare needs the ONNX model, and this is a compiled program");
    if (const auto nodes = program.host_nodes(); arguments.compile.no_host && !nodes.empty())
        throw InputError("--no-host was given, but node '{}' ({}) runs on the host: {}",
                         nodes[0].name, nodes[0].op, nodes[0].reason);
    if (!arguments.compile.attested_only)
        return;
    for (size_t index = 0; const ane_task_info& task : program.tasks()) {
        if (task.guess)
            throw InputError("--attested-only was given, but task {}{} rests on the guess {}; "
                             "compile the model with that option",
                             index, task.layer ? fmt::format(" (node '{}')", task.layer) : "",
                             task.guess);
        ++index;
    }
}

void check_files(const RunArguments& arguments, const std::vector<Input>& inputs,
                 const std::vector<std::string>& outputs, std::vector<SourceFile> sources) {
    sources.push_back({arguments.model, "the model"});
    sources.push_back({arguments.labels, "the labels"});
    add_sources(sources, inputs);
    std::vector<std::string> destinations = output_files(arguments.output_directory, outputs);
    if (!arguments.profile.empty())
        destinations.push_back(arguments.profile);
    check_destinations(destinations, sources);
}

/// A compiled program has no use for these, but they are still the user's data.
std::vector<SourceFile> unused_sources(const CompileFlags& flags) {
    std::vector<SourceFile> sources;
    for (const auto* assignments : {&flags.constants, &flags.calibration}) {
        for (const std::string& text : *assignments) {
            // With no model to name the inputs, FILE may be all of it or follow any `=`.
            size_t start = 0;
            do
                sources.push_back({text.substr(start), "the file given in " + text});
            while ((start = text.find('=', start) + 1) != 0);
        }
    }
    return sources;
}

Program load(const Device& device, std::span<const std::byte> file, const std::string& path) {
    const Progress progress("loading " + path);
    try {
        return {device, file.data(), file.size()};
    } catch (const Error& error) {
        throw Error(error.kind(), path + ": " + error.what());
    }
}

/// The library reads the weights straight to the device, but a pipe cannot be read again.
Program load_file(const Device& device, std::span<const std::byte> file, const std::string& path) {
    if (!std::filesystem::is_regular_file(path))
        return load(device, file, path);
    const Progress progress("loading " + path);
    return {device, path};
}

Session open_compiled(const RunArguments& arguments, const Device& device,
                      std::span<const std::byte> file) {
    Program program = load_file(device, file, arguments.model);
    concerning(arguments.model, [&] { check_restrictions(program, arguments); });
    warn_of_unused_flags(arguments);
    std::vector<Input> inputs =
        read_inputs(arguments.inputs, ports_of(program.inputs()), arguments.compile.image);
    check_files(arguments, inputs, output_names(program), unused_sources(arguments.compile));
    return {std::move(program), std::move(inputs)};
}

Model parse_model(std::span<const std::byte> file, const std::string& path) {
    const Progress progress("reading " + path);
    return {file.data(), file.size(), path};
}

Session open_onnx(const RunArguments& arguments, const Device& device,
                  std::span<const std::byte> file) {
    const Stopwatch parsing;
    Compilation compilation(parse_model(file, arguments.model), arguments.compile);
    double milliseconds = parsing.milliseconds();
    std::vector<Input> inputs =
        read_inputs(arguments.inputs, compilation.ports(), arguments.compile.image);
    check_files(arguments, inputs, compilation.model().output_names(), compilation.sources());
    compilation.learn_from(inputs);

    const Stopwatch compiling;
    std::string dump;
    const Blob blob = compilation.compile(ANE_FILE_ANEP, arguments.json ? &dump : nullptr);
    milliseconds += compiling.milliseconds();
    return {load(device, {blob.data(), blob.size()}, arguments.model), std::move(inputs),
            std::move(compilation), milliseconds, std::move(dump)};
}

/// Floats from -1 to 1, and any pixel for uint8. Other integers may be indices, so are 0 or 1.
Array random_array(const ane_tensor_info& port, const Shape& shape, std::mt19937& generator) {
    // The generator's sequence is standard, but those of the library's distributions are not.
    const auto next = [&] {
        const double unit = std::ldexp(static_cast<double>(generator()), -32);
        return static_cast<float>(is_float(port.type)
                                      ? 2 * unit - 1
                                      : std::floor(unit * (port.type == ANE_TYPE_UINT8 ? 256 : 2)));
    };
    std::vector<float> values(Array::zeros(ANE_TYPE_UINT8, shape).count());
    std::ranges::generate(values, next);
    return Array::of(port.type, shape, values);
}

/// Drops the inputs that compiling has fixed, and supplies those that were not given.
/// The result is in the program's order.
std::vector<Input> complete(std::vector<Input> given, const Program& program,
                            const RunArguments& arguments) {
    std::mt19937 generator(arguments.seed);
    std::vector<Input> inputs;
    for (const ane_tensor_info& port : program.inputs()) {
        Shape shape = shape_of(port);
        if (port.flags & ANE_TENSOR_VARIES)
            shape[port.varying_axis] = 0;
        if (const auto found = std::ranges::find(given, port.name, &Input::name);
            found != given.end())
            inputs.push_back(std::move(*found));
        else if (port.flags & (ANE_TENSOR_MASK | ANE_TENSOR_POSITIONS))
            inputs.push_back({port.name, {}, Input::automatic});
        else if (port.flags & ANE_TENSOR_STATE)
            inputs.push_back({port.name, Array::zeros(port.type, shape), "zeros"});
        else if (given.empty())
            inputs.push_back({port.name, random_array(port, shape, generator), "random"});
        else
            throw InputError("input '{0}' ({1} {2}) is missing; add -i {0}=FILE", port.name,
                             ane_type_name(port.type), shape_text(shape));
    }
    if (given.empty() && std::ranges::count(inputs, "random", &Input::source) > 0)
        warn(fmt::format("no -i was given, so the inputs are random values (seed {})",
                         arguments.seed));
    return inputs;
}

void warn_of_range(const Input& input, const ane_tensor_info& tensor, const ane_entry_info& entry) {
    // Large integers are mostly indices, which the host looks up exactly.
    if (entry.task_count == 0 || (!is_float(tensor.type) && entry.host_node_count > 0))
        return;
    const std::vector<float> values = input.array.as<float>();
    if (const size_t count =
            std::ranges::count_if(values, [](float value) { return std::abs(value) > half_max; }))
        warn(fmt::format("input '{}' has {} beyond fp16's range of +-{}, which the engine takes as "
                         "infinite; scale the input down",
                         input.name, counted(count, "value"), half_max));
    if (const size_t count =
            std::ranges::count_if(values, [](float value) { return std::isnan(value); }))
        warn(fmt::format("input '{}' has {}, which the engine does not keep as such", input.name,
                         counted(count, "NaN")));
}

} // namespace

Session open_session(const RunArguments& arguments, const Device& device) {
    const FileBytes file(arguments.model);
    const std::span<const std::byte> bytes = file.bytes();
    Session session = ane_program_identify(bytes.data(), bytes.size()) == ANE_FILE_UNKNOWN
                          ? open_onnx(arguments, device, bytes)
                          : open_compiled(arguments, device, bytes);
    std::ranges::for_each(session.program.warnings(), warn);
    session.inputs = complete(std::move(session.inputs), session.program, arguments);
    const ane_entry_info entry = session.program.describe_entry();
    for (size_t index = 0; const ane_tensor_info& tensor : session.program.inputs())
        warn_of_range(session.inputs[index++], tensor, entry);
    return session;
}

bool clear_random_integers(Session& session) {
    bool found = false;
    for (Input& input : session.inputs) {
        if (input.source != "random" || is_float(input.array.type))
            continue;
        std::ranges::fill(input.array.bytes, std::byte{0});
        input.source = "zeros";
        found = true;
    }
    return found;
}

} // namespace ane::cli
