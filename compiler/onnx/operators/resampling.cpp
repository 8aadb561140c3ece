// SPDX-License-Identifier: MIT
// Nearest neighbours are taken; the other modes are products with bands of weights.
#include "compiler/onnx/operators/resampling.hpp"
#include "compiler/graph/allowance.hpp"
#include "compiler/graph/interpolation.hpp"
#include "compiler/onnx/operators/operators.hpp"
#include "compiler/support/arithmetic.hpp"

#include <algorithm>
#include <cmath>

namespace ane::importer::operators {
namespace {

double source_position(const Stretch& stretch, std::string_view transformation, int64_t index) {
    const auto x = static_cast<double>(index);
    const auto from = static_cast<double>(stretch.from);
    const auto to = static_cast<double>(stretch.to);
    const auto unscale = [&](double length) {
        return length * stretch.denominator / stretch.numerator;
    };
    if (transformation == "asymmetric")
        return unscale(x);
    if (transformation == "tf_half_pixel_for_nn")
        return unscale(x + 0.5);
    if (transformation == "align_corners")
        return stretch.to == 1 ? 0 : x * (from - 1) / (to - 1);
    if (const auto [start, end] = stretch.crop; transformation == "tf_crop_and_resize")
        return start * (from - 1) + (stretch.to == 1 ? (end - start) * (from - 1) / 2
                                                     : x * (end - start) * (from - 1) / (to - 1));
    if (transformation == "pytorch_half_pixel" && stretch.to == 1)
        return 0;
    const double margin = transformation == "half_pixel_symmetric" ? (from - unscale(to)) / 2 : 0;
    return margin + unscale(x + 0.5) - 0.5;
}

double nearest(double position, std::string_view rounding, bool shrinks) {
    // A scale such as 1/3 is a float, which puts a position a hair off the tie that it is meant
    // for.
    const double tie = std::round(position * 2) / 2;
    if (std::abs(position - tie) <= 1e-7 * (position + 0.5))
        position = tie;
    if (rounding == "round_prefer_floor")
        return std::ceil(position - 0.5);
    if (rounding == "round_prefer_ceil")
        return std::floor(position + 0.5);
    return rounding == "ceil" || (rounding.empty() && shrinks) ? std::ceil(position)
                                                               : std::floor(position);
}

/// The weight of each input that one output reads. Those beyond the ends repeat the ends.
std::map<int64_t, double> weights_at(double position, const Stretch& stretch,
                                     const Sampling& sampling) {
    const bool cubic = sampling.mode == "cubic";
    const double narrowing =
        sampling.antialias ? std::min(stretch.numerator / stretch.denominator, 1.0) : 1;
    const double reach = (cubic ? 2 : 1) / narrowing;
    std::map<int64_t, double> weights;
    double total = 0;
    for (int64_t i = std::llround(std::floor(position - reach)) + 1;
         static_cast<double>(i) < position + reach; ++i) {
        const int64_t inside = std::clamp<int64_t>(i, 0, stretch.from - 1);
        if (i != inside && sampling.excludes_outside)
            continue;
        const double distance = (static_cast<double>(i) - position) * narrowing;
        const double weight = cubic ? graph::cubic_weight<double>(distance, sampling.cubic_slope)
                                    : 1 - std::abs(distance);
        weights[inside] += weight;
        total += weight;
    }
    if (total == 0)
        return {{std::clamp<int64_t>(std::llround(position), 0, stretch.from - 1), 1}};
    for (auto& [index, weight] : weights)
        weight /= total;
    return weights;
}

/// A run of outputs reads only a run of inputs, so a long axis costs little more for each element
/// than a short one.
ValueId interpolate(Conversion& node, ValueId x, const Stretch& stretch, const Sampling& sampling,
                    const std::vector<double>& positions) {
    constexpr int64_t shortest_run = 64;
    constexpr int64_t many_runs = 64;
    const int64_t run = stretch.to > many_runs * shortest_run ? 2 * shortest_run : shortest_run;
    std::vector<ValueId> parts;
    for (int64_t start = 0; start < stretch.to; start += run) {
        std::vector<std::map<int64_t, double>> columns;
        int64_t first = stretch.from;
        int64_t last = 0;
        for (int64_t output = start; output < std::min(start + run, stretch.to); ++output) {
            const auto& column =
                columns.emplace_back(weights_at(positions[output], stretch, sampling));
            first = std::min(first, column.begin()->first);
            last = std::max(last, column.rbegin()->first);
        }
        const Shape shape = {last - first + 1, std::ssize(columns)};
        graph::check_generated(shape);
        Tensor band = Tensor::zeros(ElementType::Float32, shape);
        for (int64_t column = 0; column < shape[1]; ++column)
            for (const auto& [row, weight] : columns[column])
                band.floats[(row - first) * shape[1] + column] = static_cast<float>(weight);
        const ValueId read = node.slice(x, stretch.axis, first, shape[0]);
        parts.push_back(transform_axis(node, read, stretch.axis, node.constant(std::move(band))));
    }
    return node.concat(std::move(parts), stretch.axis);
}

} // namespace

ValueId resample(Conversion& node, ValueId x, const Stretch& stretch, const Sampling& sampling) {
    if (stretch.to == stretch.from && stretch.numerator == stretch.denominator &&
        stretch.crop == Stretch().crop)
        return x;
    if (stretch.to == 0)
        return node.slice(x, stretch.axis, 0, 0);
    if (stretch.from == 0)
        throw InputError("an empty axis cannot be resized");
    constexpr int64_t longest = 1 << 24;
    if (const int64_t length = std::max(stretch.from, stretch.to); length > longest)
        throw InputError("an axis of length {} is too long to resize; the limit is {}", length,
                         longest);
    graph::spend((sampling.mode == "nearest" ? 16 : 128) * (stretch.from + stretch.to));
    const auto last = static_cast<double>(stretch.from - 1);
    std::vector<double> positions;
    Integers indices;
    Integers inside;
    for (const int64_t index : sequence(0, stretch.to)) {
        const double position = source_position(stretch, sampling.transformation, index);
        const double clamped = std::clamp(position, 0.0, last);
        // A crop that ends on the last element must not lose it to rounding.
        inside.push_back(sampling.transformation != "tf_crop_and_resize" ||
                         std::abs(position - clamped) <= 1e-7 * last);
        positions.push_back(inside.back() != 0 ? position : clamped);
        indices.push_back(static_cast<int64_t>(
            nearest(clamped, sampling.rounding, stretch.numerator < stretch.denominator)));
    }
    x = sampling.mode == "nearest" ? node.take(x, stretch.axis, indices)
                                   : interpolate(node, x, stretch, sampling, positions);
    if (std::ranges::count(inside, 0) == 0)
        return x;
    const ValueId mask = node.cast(node.integers({stretch.to}, inside), ElementType::Bool);
    const ValueId outside =
        node.cast(node.constant(Tensor::of_floats({}, {sampling.outside})), node.type(x));
    return node.where(align_at(node, mask, stretch.axis, node.rank(x)), x, outside);
}

} // namespace ane::importer::operators
