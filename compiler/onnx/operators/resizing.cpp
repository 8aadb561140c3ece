// SPDX-License-Identifier: MIT
// Resize and Upsample, one axis at a time.
#include "compiler/onnx/operators/operators.hpp"

#include <algorithm>
#include <cmath>

namespace ane::importer::operators {
namespace {

/// The defaults are the only behaviour before opset 11.
struct Sampling {
    bool linear = false;
    std::string_view transformation = "asymmetric";
    std::string_view rounding = {}; ///< If empty: down when enlarging, and up when shrinking.
};

/// One axis. The scale is a fraction, so that positions exactly between two elements stay exact.
struct Stretch {
    int64_t axis = 0;
    int64_t from = 1;
    int64_t to = 1;
    double numerator = 1;
    double denominator = 1;
};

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

/// As a product with a matrix that has two weights in each column.
ValueId interpolate(Conversion& node, ValueId x, const Stretch& stretch,
                    const std::vector<double>& positions) {
    graph::check_generated({stretch.from, stretch.to});
    Tensor weights = Tensor::zeros(ElementType::Float32, {stretch.from, stretch.to});
    for (int64_t column = 0; column < stretch.to; ++column) {
        const auto row = static_cast<int64_t>(positions[column]);
        const auto beyond = static_cast<float>(positions[column] - static_cast<double>(row));
        weights.floats[row * stretch.to + column] = 1 - beyond;
        if (beyond > 0)
            weights.floats[(row + 1) * stretch.to + column] = beyond;
    }
    const Shape shape = node.shape(x);
    const int64_t last = node.rank(x) - 1;
    const ValueId rows =
        last == 0 ? node.reshape(x, {1, shape[0]}) : node.swap_axes(x, stretch.axis, last);
    const ValueId result = node.add(graph::MatMul{}, {rows, node.constant(std::move(weights))});
    return last == 0 ? drop_axes(node, result, {0}) : node.swap_axes(result, stretch.axis, last);
}

ValueId resample(Conversion& node, ValueId x, const Stretch& stretch, const Sampling& sampling) {
    if (stretch.to == stretch.from && stretch.numerator == stretch.denominator)
        return x;
    if (stretch.to == 0)
        return node.slice(x, stretch.axis, 0, 0);
    if (stretch.from == 0)
        throw InputError("an empty axis cannot be resized");
    std::vector<double> positions;
    for (const int64_t index : sequence(0, stretch.to))
        positions.push_back(std::clamp(source_position(stretch, sampling.transformation, index),
                                       0.0, static_cast<double>(stretch.from - 1)));
    if (sampling.linear)
        return interpolate(node, x, stretch, positions);
    Integers indices(positions.size());
    std::transform(positions.begin(), positions.end(), indices.begin(), [&](double position) {
        return static_cast<int64_t>(
            nearest(position, sampling.rounding, stretch.numerator < stretch.denominator));
    });
    return node.take(x, stretch.axis, indices);
}

ValueId resample(Conversion& node, const std::vector<Stretch>& stretches,
                 const Sampling& sampling) {
    ValueId x = node.input(0);
    if (sampling.linear && !node.is_float(x))
        node.unsupported(fmt::format("interpolating {}", type_name(node.type(x))));
    // Inner axes go first, while there is least to move.
    for (auto stretch = stretches.rbegin(); stretch != stretches.rend(); ++stretch)
        x = resample(node, x, *stretch, sampling);
    return x;
}

std::vector<Stretch> by_scales(const Shape& shape, const Integers& axes,
                               const std::vector<float>& scales) {
    check_length("scales", scales.size(), axes.size());
    std::vector<Stretch> stretches;
    for (size_t i = 0; i < axes.size(); ++i) {
        // In float, as ONNX's shape inference and its runtimes do.
        const float size = std::floor(static_cast<float>(shape[axes[i]]) * scales[i]);
        if (!(scales[i] > 0 && size <= static_cast<float>(graph::max_elements)))
            throw InputError("a scale of {} is out of range", scales[i]);
        const int64_t to = scales[i] == 1 ? shape[axes[i]] : static_cast<int64_t>(size);
        stretches.push_back({axes[i], shape[axes[i]], to, scales[i]});
    }
    return stretches;
}

std::vector<Stretch> by_sizes(const Shape& shape, const Integers& axes, const Integers& sizes,
                              std::string_view policy) {
    check_length("sizes", sizes.size(), axes.size());
    check_bounds("sizes", sizes, 0);
    std::vector<Stretch> stretches;
    for (size_t i = 0; i < axes.size(); ++i)
        stretches.push_back({axes[i], shape[axes[i]], sizes[i], static_cast<double>(sizes[i]),
                             static_cast<double>(std::max<int64_t>(shape[axes[i]], 1))});
    if (policy == "stretch")
        return stretches;
    const auto [least, most] = std::minmax_element(
        stretches.begin(), stretches.end(),
        [](const Stretch& a, const Stretch& b) { return a.to * b.from < b.to * a.from; });
    const Stretch common = policy == "not_larger" ? *least : *most;
    for (Stretch& stretch : stretches) {
        stretch.numerator = common.numerator;
        stretch.denominator = common.denominator;
        stretch.to =
            std::llround(static_cast<double>(stretch.from) * common.numerator / common.denominator);
    }
    return stretches;
}

Sampling read_sampling(Conversion& node) {
    const auto mode = node.choice("mode", {"nearest", "linear", "cubic"});
    const auto transformation =
        node.choice("coordinate_transformation_mode",
                    {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                     "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"});
    const auto rounding =
        node.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
    if (mode == "cubic")
        node.unsupported("mode 'cubic'");
    if (transformation == "tf_crop_and_resize")
        node.unsupported("'tf_crop_and_resize'");
    if (node.flag("antialias", false, 18) && mode != "nearest")
        node.unsupported("'antialias'");
    // These, and the region of interest, serve only the forms refused above.
    for (const char* name : {"cubic_coeff_a", "exclude_outside", "extrapolation_value"})
        node.irrelevant(name);
    if (node.has_input(1))
        node.input(1);
    return {mode == "linear", transformation, rounding};
}

bool has_elements(Conversion& node, size_t index) {
    return node.has_input(index) && element_count(node.shape(node.input(index))) > 0;
}

} // namespace

ValueId upsample(Conversion& node) {
    const Shape shape = node.shape(node.input(0));
    const auto& scales = node.opset < 9 ? node.required<std::vector<float>>("scales")
                                        : node.constant_input(1, "scales").floats;
    const Sampling sampling{node.choice("mode", {"nearest", "linear"}) == "linear"};
    return resample(node, by_scales(shape, sequence(0, std::ssize(shape)), scales), sampling);
}

ValueId resize(Conversion& node) {
    if (node.opset < 11)
        return upsample(node);
    const Sampling sampling = read_sampling(node);
    const Shape shape = node.shape(node.input(0));
    const int64_t rank = std::ssize(shape);
    const Integers axes = resolve_axes(node.get<Integers>("axes", sequence(0, rank), 18), rank);
    const auto policy =
        node.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"}, 18);
    const bool has_scales = has_elements(node, 2);
    if (has_scales == has_elements(node, 3))
        throw InputError("it needs either 'scales' or 'sizes', and not both");
    return resample(node,
                    has_scales ? by_scales(shape, axes, node.constant_input(2, "scales").floats)
                               : by_sizes(shape, axes, node.integer_input(3, "sizes"), policy),
                    sampling);
}

} // namespace ane::importer::operators
