// SPDX-License-Identifier: MIT
#include "tools/cli/compilation.hpp"

#include "compiler/support/file.hpp"
#include "tools/cli/console.hpp"

#include <algorithm>
#include <charconv>

namespace ane::cli {
namespace {

Shape parse_shape(std::string_view text) {
    Shape shape;
    for (size_t at = 0; at <= text.size();) {
        const size_t end = std::min(text.find_first_of("x,", at), text.size());
        int64_t size = 0;
        const auto [next, error] = std::from_chars(text.data() + at, text.data() + end, size);
        if (error != std::errc() || next != text.data() + end || size < 0)
            throw InputError("'{}' is not a shape; write one as 1x3x224x224", text);
        shape.push_back(size);
        at = end + 1;
    }
    return shape;
}

std::pair<std::string, std::string> parse_state(const std::string& text,
                                                std::span<const Port> ports) {
    const size_t star = text.find('*');
    const size_t equals = text.find('=', star == std::string::npos ? 0 : star);
    if (equals == std::string::npos)
        throw InputError("{}: write INPUT=OUTPUT, with a * on both sides or on neither", text);
    if (star != std::string::npos)
        return {text.substr(0, equals), text.substr(equals + 1)};
    const Assignment pair = split_assignment(text, ports);
    return {ports[pair.port].name, pair.value};
}

void check_phase(const std::string& phase) {
    std::string names;
    for (size_t i = 0; const char* name = ane_compiler_phase_name(i); ++i) {
        if (phase.empty() || phase == name)
            return;
        names += fmt::format("{}{}", i > 0 ? ", " : "", name);
    }
    throw InputError("--dump: there is no phase '{}'; the phases are {}", phase, names);
}

void deliver_dump(void* kept, const char* text) {
    if (kept)
        static_cast<std::string*>(kept)->append(text);
    else
        std::fputs(text, stdout);
}

} // namespace

Compilation::Compilation(Model model, const CompileFlags& flags)
    : model_(std::move(model)), flags_(flags), ports_(ports_of(model_.inputs())) {
    check_phase(flags.dump_phase);
    for (const std::string& text : flags.shapes) {
        concerning("--shape", [&] {
            const Assignment shape = split_assignment(text, ports_);
            ports_[shape.port].shape = parse_shape(shape.value);
            shaped_.push_back(ports_[shape.port]);
        });
    }
    constants_ = read_inputs(flags.constants, ports_, flags.image);
    std::erase_if(ports_, [&](const Port& port) {
        return std::ranges::count(constants_, port.name, &Input::name) > 0;
    });
    for (const std::string& text : flags.states)
        states_.push_back(concerning("--state", [&] { return parse_state(text, ports_); }));
    for (const std::string& text : flags.calibration) {
        const Assignment file = split_assignment(text, ports_);
        samples_.push_back(read_input(file.value, ports_[file.port], flags.image));
    }
}

std::vector<SourceFile> Compilation::sources() const {
    std::vector<SourceFile> sources;
    add_sources(sources, constants_);
    add_sources(sources, samples_);
    for (const std::string& path : model_.data_files())
        sources.push_back({path, "the model's external data"});
    return sources;
}

Compiler Compilation::prepare(const std::vector<Input>& inputs, bool calibrated) const {
    Compiler compiler(model_);
    for (const Port& port : shaped_)
        compiler.set_shape(port.name, port.shape.value_or(Shape()));
    for (const Input& input : constants_)
        compiler.set_constant(input.name, input.array);
    for (size_t i = 0; calibrated && i < samples_.size(); ++i)
        compiler.add_samples(samples_[i].name, samples_[i].array);
    for (const auto* hints : {&hints_, &inputs}) {
        for (const Input& input : *hints) {
            compiler.set_shape(input.name, input.array.shape);
            compiler.set_hint(input.name, input.array);
        }
    }
    return compiler;
}

void Compilation::add_states(Compiler& compiler) const {
    for (const auto& [input, output] : states_)
        compiler.add_state(input, output);
}

ane_compile_options Compilation::options() const {
    ane_compile_options options = Compiler::default_options();
    options.weights = flags_.weights == "int8"       ? ANE_WEIGHTS_INT8
                      : flags_.weights == "palette4" ? ANE_WEIGHTS_PALETTE4
                                                     : ANE_WEIGHTS_FP16;
    if (flags_.attested_only)
        options.flags |= ANE_COMPILE_ATTESTED_ONLY;
    if (flags_.no_rescale)
        options.flags |= ANE_COMPILE_NO_RESCALE;
    return options;
}

Blob Compilation::compile(ane_file_format format, std::string* dump) const {
    const Progress progress("compiling");
    Compiler compiler = prepare({});
    add_states(compiler);
    ane_compile_options chosen = options();
    chosen.format = format;
    chosen.context = flags_.context;
    chosen.bucket_count = flags_.buckets.size();
    chosen.buckets = flags_.buckets.data();
    if (flags_.short_header)
        chosen.flags |= ANE_COMPILE_SHORT_ANEC_HEADER;
    chosen.host_use = flags_.no_host ? ANE_HOST_NEVER : ANE_HOST_AS_NEEDED;
    chosen.dump_phase = flags_.dump_phase.empty() ? nullptr : flags_.dump_phase.c_str();
    chosen.dump = deliver_dump;
    chosen.dump_context = dump;
    return compiler.compile(chosen);
}

Blob Compilation::compile_plain() const {
    const Progress progress("compiling");
    ane_compile_options chosen = options();
    chosen.flags |= ANE_COMPILE_PLAIN_SURFACES;
    return prepare({}).compile(chosen);
}

Blob Compilation::compile_reference(const std::vector<Input>& inputs) const {
    ane_compile_options chosen = Compiler::default_options();
    chosen.host_use = ANE_HOST_ALWAYS;
    chosen.flags = ANE_COMPILE_EXPOSE_LAYERS;
    return prepare(inputs, false).compile(chosen);
}

Blob Compilation::compile_exposed(const std::vector<Input>& inputs,
                                  std::optional<int64_t> bucket) const {
    Compiler compiler = prepare(inputs);
    ane_compile_options chosen = options();
    chosen.flags |= ANE_COMPILE_EXPOSE_LAYERS;
    if (bucket) {
        add_states(compiler);
        chosen.bucket_count = 1;
        chosen.buckets = &*bucket;
    }
    return compiler.compile(chosen);
}

} // namespace ane::cli
