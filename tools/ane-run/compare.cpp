// SPDX-License-Identifier: MIT
#include "tools/ane-run/compare.hpp"

#include "tools/cli/console.hpp"

#include <algorithm>
#include <cmath>

namespace ane::cli {
namespace {

constexpr size_t layers_shown = 5;

struct Named {
    std::string name;
    Array array;
};

std::vector<Named> run_once(const Program& program, const Session& session) {
    Results results = run_program(program, session.inputs, 1, "comparing");
    std::vector<Named> named;
    for (const ane_tensor_info& output : program.outputs())
        named.push_back({output.name, std::move(results.outputs[named.size()])});
    return named;
}

Program load_variant(const Compilation& compilation, ane_host_use host_use, const Device& device) {
    const Progress progress("compiling for the comparison");
    const Blob blob = compilation.compile_exposed(host_use);
    return {device, blob.data(), blob.size()};
}

Difference difference(const Named& got, const Array& reference) {
    const std::vector<double> values = got.array.as<double>();
    const std::vector<double> wanted = reference.as<double>();
    Difference result{got.name};
    double error_squares = 0;
    double reference_squares = 0;
    for (size_t i = 0; i < values.size(); ++i) {
        if (std::isfinite(wanted[i]))
            reference_squares += wanted[i] * wanted[i];
        if (values[i] == wanted[i] || (std::isnan(values[i]) && std::isnan(wanted[i])))
            continue;
        const double error = std::abs(values[i] - wanted[i]);
        result.max_absolute = std::isnan(error) ? HUGE_VAL : std::max(result.max_absolute, error);
        error_squares += std::isnan(error) ? HUGE_VAL : error * error;
    }
    result.relative_l2 = error_squares == 0 ? 0 : std::sqrt(error_squares / reference_squares);
    return result;
}

std::vector<Difference> differences(std::span<const Named> got,
                                    const std::vector<Named>& reference) {
    std::vector<Difference> all;
    for (const Named& each : got) {
        const auto match = std::ranges::find(reference, each.name, &Named::name);
        if (match != reference.end() && match->array.count() == each.array.count())
            all.push_back(difference(each, match->array));
    }
    return all;
}

} // namespace

Comparison compare(const Compilation& compilation, const Session& session, const Device& device) {
    const std::vector<Named> reference =
        run_once(load_variant(compilation, ANE_HOST_ALWAYS, device), session);
    // Exposing layers changes the program, so the outputs come from the one that really runs.
    Comparison comparison{differences(run_once(session.program, session), reference)};
    try {
        const std::vector<Named> layers =
            run_once(load_variant(compilation, ANE_HOST_AS_NEEDED, device), session);
        comparison.worst_layers = differences(layers, reference);
    } catch (const Error& error) {
        if (error.kind() != ANE_ERROR_INPUT)
            throw;
        warn(std::string("the layers cannot be compared: ") + error.what());
    }
    std::ranges::stable_sort(comparison.worst_layers, std::greater(), &Difference::relative_l2);
    comparison.worst_layers.resize(std::min(comparison.worst_layers.size(), layers_shown));
    return comparison;
}

} // namespace ane::cli
