// SPDX-License-Identifier: MIT
// Resize and Upsample, one axis at a time.
#include "compiler/onnx/operators/operators.hpp"
#include "compiler/onnx/operators/resampling.hpp"

#include <algorithm>
#include <cmath>

namespace ane::importer::operators {
namespace {

ValueId resample_all(Conversion& node, const std::vector<Stretch>& stretches,
                     const Sampling& sampling) {
    ValueId x = node.input(0);
    if (sampling.mode != "nearest" && !node.is_float(x))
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
    stretches.reserve(axes.size());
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
    return {mode,
            transformation,
            rounding,
            node.flag("antialias", false, 18),
            node.flag("exclude_outside"),
            node.get<float>("cubic_coeff_a", -0.75F),
            node.get<float>("extrapolation_value", 0)};
}

void read_crop(Conversion& node, std::vector<Stretch>& stretches) {
    const std::vector<float> region = node.constant_input(1, "roi").floats;
    check_length("roi", region.size(), 2 * stretches.size());
    if (!std::ranges::all_of(region, [](float x) { return std::isfinite(x); }))
        throw InputError("'roi' must be finite");
    for (size_t i = 0; i < stretches.size(); ++i)
        stretches[i].crop = {region[i], region[stretches.size() + i]};
}

bool has_elements(Conversion& node, size_t index) {
    return node.has_input(index) && element_count(node.shape(node.input(index))) > 0;
}

} // namespace

ValueId upsample(Conversion& node) {
    const Shape shape = node.shape(node.input(0));
    const graph::FloatArray scales =
        node.opset < 9 ? graph::FloatArray(node.required<std::vector<float>>("scales"))
                       : node.constant_input(1, "scales").floats;
    const Sampling sampling{node.choice("mode", {"nearest", "linear"})};
    return resample_all(node, by_scales(shape, sequence(0, std::ssize(shape)), scales), sampling);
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
    auto stretches = has_scales ? by_scales(shape, axes, node.constant_input(2, "scales").floats)
                                : by_sizes(shape, axes, node.integer_input(3, "sizes"), policy);
    if (node.optional_input(1); sampling.transformation == "tf_crop_and_resize")
        read_crop(node, stretches);
    return resample_all(node, stretches, sampling);
}

} // namespace ane::importer::operators
