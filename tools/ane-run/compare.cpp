// SPDX-License-Identifier: MIT
#include "tools/ane-run/compare.hpp"

#include "tools/ane-run/run.hpp"
#include "tools/ane-run/tokens.hpp"
#include "tools/cli/console.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace ane::cli {
namespace {

constexpr size_t layers_shown = 5;

using Arrays = std::map<std::string, Array, std::less<>>;

template <typename Compile>
Program load_variant(const Device& device, const Compile& compile) {
    const Progress progress("compiling for the comparison");
    const Blob blob = compile();
    return {device, blob.data(), blob.size()};
}

/// The axis along which steps of this shape add up to the whole sequence's, if there is one.
std::optional<size_t> token_axis(Shape step, const Shape& whole, int64_t tokens) {
    const size_t axis = std::ranges::mismatch(step, whole).in1 - step.begin();
    if (axis < step.size() && step[axis] == 1)
        step[axis] = tokens;
    return step == whole && (axis < step.size() || tokens == 1) ? std::optional(axis)
                                                                : std::nullopt;
}

/// A mask hides a score just as well with a number that fp16 can hold.
bool are_masked(double got, double wanted) {
    return wanted <= -1e8 && got <= -1e3;
}

Difference difference(const std::string& name, const Array& got, const Array& reference) {
    if (got.count() != reference.count()) // of an output whose size is known only at run time
        return {name, HUGE_VAL, HUGE_VAL};
    const std::vector<double> values = got.as<double>();
    const std::vector<double> wanted = reference.as<double>();
    Difference result{name};
    double error_squares = 0;
    double reference_squares = 0;
    for (size_t i = 0; i < values.size(); ++i) {
        if (are_masked(values[i], wanted[i]))
            continue;
        if (std::isfinite(wanted[i]))
            reference_squares += wanted[i] * wanted[i];
        if (values[i] == wanted[i] || (std::isnan(values[i]) && std::isnan(wanted[i])))
            continue;
        result.overflowed |= std::isfinite(wanted[i]) && !std::isfinite(values[i]);
        const double error = std::abs(values[i] - wanted[i]);
        result.max_absolute = std::isnan(error) ? HUGE_VAL : std::max(result.max_absolute, error);
        error_squares += std::isnan(error) ? HUGE_VAL : error * error;
    }
    result.relative_l2 = error_squares == 0 ? 0 : std::sqrt(error_squares / reference_squares);
    return result;
}

/// Runs the program, and compares each output that has a counterpart in the reference.
std::vector<Difference> differences(const Program& program, const std::vector<Input>& inputs,
                                    const Arrays& reference) {
    const bool grows = program.describe().context > 0;
    const int64_t tokens = grows ? count_tokens(program, inputs).fed : 1;
    const auto axis_of = [&](const ane_tensor_info& output) -> std::optional<size_t> {
        const auto match = reference.find(output.name);
        if (match == reference.end())
            return std::nullopt;
        if (output.flags & ANE_TENSOR_VARIES)
            return 0;
        const Array& whole = match->second;
        if (grows)
            return token_axis(shape_of(output), whole.shape, tokens);
        const size_t count = Array::zeros(ANE_TYPE_UINT8, shape_of(output)).count();
        return count == whole.count() ? std::optional(0) : std::nullopt;
    };
    const Results results = run_program(program, inputs, {"comparing", 1, axis_of});
    std::vector<Difference> all;
    for (size_t i = 0; const ane_tensor_info& output : program.outputs()) {
        if (axis_of(output))
            all.push_back(difference(output.name, results.outputs[i], reference.at(output.name)));
        ++i;
    }
    return all;
}

/// A bucket that the tokens never fill, so that no padded tensor has the shape of a reference's.
std::optional<int64_t> bucket_for_layers(const Session& session) {
    const ane_program_info info = session.program.describe();
    if (info.context == 0)
        return std::nullopt;
    const auto [past, fed] = count_tokens(session.program, session.inputs);
    return std::max(past + fed + 1, session.program.describe_entry(info.entry_count - 1).bucket);
}

void judge_layers(std::vector<Difference> layers, const Program& reference, size_t outputs,
                  Comparison& comparison) {
    std::vector<std::optional<Deviation>> deviations;
    for (const ane_tensor_info& tensor : reference.outputs()) {
        const auto layer = std::ranges::find(layers, tensor.name, &Difference::name);
        deviations.emplace_back();
        if (layer != layers.end())
            deviations.back() = {layer->relative_l2, layer->overflowed};
    }
    const FaultFinder finder(reference, std::move(deviations));
    comparison.at_fault = finder.at_fault(outputs);
    comparison.overflows = finder.overflows();
    for (const Layer& layer : comparison.overflows)
        warn(fmt::format("node '{}' ({}) overflows: '{}' is finite in fp32, but not on the engine",
                         layer.node, layer.op, layer.name));
    std::ranges::stable_sort(layers, std::greater(), &Difference::relative_l2);
    layers.resize(std::min(layers.size(), layers_shown));
    comparison.worst_layers = std::move(layers);
}

} // namespace

Comparison compare(const Compilation& compilation, const Session& session, const Device& device) {
    const std::optional bucket = bucket_for_layers(session);
    const std::vector<Input> inputs =
        bucket ? spelled_out(session.program, session.inputs) : session.inputs;
    const Program reference =
        load_variant(device, [&] { return compilation.compile_reference(inputs); });
    Results results = run_program(reference, inputs, {"comparing"});
    Arrays expected;
    for (size_t i = 0; const ane_tensor_info& output : reference.outputs())
        expected[output.name] = std::move(results.outputs[i++]);

    // Exposing layers changes the program, so the outputs come from the one that really runs.
    Comparison comparison{differences(session.program, session.inputs, expected)};
    try {
        const Program exposed =
            load_variant(device, [&] { return compilation.compile_exposed(inputs, bucket); });
        judge_layers(differences(exposed, session.inputs, expected), reference,
                     session.program.describe_entry().output_count, comparison);
    } catch (const Error& error) {
        if (error.kind() != ANE_ERROR_INPUT)
            throw;
        warn(std::string("the layers cannot be compared: ") + error.what());
    }
    return comparison;
}

} // namespace ane::cli
