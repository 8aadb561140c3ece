// SPDX-License-Identifier: MIT
// Operators that read an image at computed positions.
#include "compiler/graph/names.hpp"
#include "compiler/onnx/operators/operators.hpp"
#include "compiler/onnx/operators/windows.hpp"

namespace ane::importer::operators {
namespace {

using enum Binary::Kind;

/// Where each of `size` pixels lies between -1 and 1, along `axis` of `rank` axes.
ValueId pixel_centres(Conversion& node, int64_t size, int64_t axis, int64_t rank,
                      bool align_corners) {
    const auto length = static_cast<float>(size);
    const ValueId index = node.cast(node.iota(size, axis, rank), ElementType::Float32);
    if (align_corners)
        return node.offset(node.scale(index, size > 1 ? 2 / (length - 1) : 0), -1);
    return node.offset(node.scale(index, 2 / length), 1 / length - 1);
}

} // namespace

ValueId grid_sample(Conversion& node) {
    using graph::GridSample;
    auto mode = node.opset < 20 ? node.choice("mode", {"bilinear", "nearest", "bicubic"})
                                : node.choice("mode", {"linear", "nearest", "cubic"});
    mode.remove_prefix(mode.starts_with("bi") ? 2 : 0);
    const auto padding = node.choice("padding_mode", {"zeros", "border", "reflection"});
    const GridSample op{
        graph::named<GridSample::Mode>(mode).value_or(GridSample::Mode::Linear),
        graph::named<GridSample::Padding>(padding).value_or(GridSample::Padding::Zeros),
        node.flag("align_corners")};
    const ValueId x = node.input(0);
    return node.cast(node.add(op, {node.cast(x, ElementType::Float32), node.input(1)}),
                     node.type(x));
}

ValueId affine_grid(Conversion& node) {
    node.keep_exact();
    const Shape size = node.integer_input(1, "size");
    Shape shape = spatial_shape(size);
    const int64_t axes = std::ssize(shape);
    check_bounds("size", size, 0);
    check_shape_is("theta", node.shape(node.input(0)), {size[0], axes, axes + 1});
    const bool align_corners = node.flag("align_corners");
    std::vector<ValueId> columns;
    for (int64_t axis = axes; axis-- > 0;)
        columns.push_back(pixel_centres(node, shape[axis], axis, axes, align_corners));
    columns.push_back(node.number(1, node.input(0)));
    for (ValueId& column : columns)
        column = node.reshape(node.expand(column, shape), {element_count(shape), 1});
    const ValueId points = node.concat(std::move(columns), 1);
    shape.insert(shape.begin(), size[0]);
    shape.push_back(axes);
    return node.reshape(node.matmul(points, node.swap_axes(node.input(0), 1, 2)), shape);
}

ValueId roi_align(Conversion& node) {
    const graph::RoiAlign op{
        node.choice("mode", {"avg", "max"}) == "avg" ? graph::Pool::Kind::Average
                                                     : graph::Pool::Kind::Max,
        {node.get<int64_t>("output_height", 1), node.get<int64_t>("output_width", 1)},
        node.get<int64_t>("sampling_ratio", 0),
        node.get<float>("spatial_scale", 1),
        node.opset >= 16 && node.choice("coordinate_transformation_mode",
                                        {"half_pixel", "output_half_pixel"}) == "half_pixel"};
    return node.add(op, {node.input(0), node.input(1), node.input(2)});
}

/// The host samples what each tap meets, and a pointwise convolution does the rest.
ValueId deform_conv(Conversion& node) {
    const Shape in = node.shape(node.input(0), 4, "input");
    const Shape weights = node.shape(node.input(1), 4, "weight");
    const auto windows = explicit_windows(node, kernel_shape(node, node.input(1)));
    const auto groups = node.get<int64_t>("offset_group", 1);
    if (groups < 1 || groups > in[1] || in[1] % groups != 0)
        throw InputError("{} channels do not make {} offset groups", in[1], groups);
    const int64_t taps = weights[2] * weights[3];
    Shape out = {in[0], groups * taps * 2};
    for (size_t i = 0; i < 2; ++i) {
        const graph::Sweep& sweep = windows[i].sweep;
        out.push_back((in[2 + i] + sweep.pad_before + sweep.pad_after - windows[i].reach()) /
                          sweep.stride +
                      1);
    }
    check_shape_is("offset", node.shape(node.input(2)), out);
    const int64_t images = in[0] * groups;
    const ValueId met = node.exactly([&] {
        const ValueId moves =
            node.reshape(node.input(2), {images, weights[2], weights[3], 2, out[2], out[3]});
        std::vector<ValueId> coordinates;
        for (const int64_t i : {1, 0}) {
            const graph::Sweep& sweep = windows[i].sweep;
            const ValueId tap =
                node.apply(Mul, node.iota(weights[2 + i], 1 + i, 6), node.integer(sweep.dilation));
            const ValueId start =
                node.apply(Mul, node.iota(out[2 + i], 4 + i, 6), node.integer(sweep.stride));
            const ValueId usual = node.cast(node.apply(Add, tap, start), ElementType::Float32);
            const ValueId at = node.offset(node.apply(Add, usual, node.slice(moves, 3, i, 1)),
                                           0.5F - static_cast<float>(sweep.pad_before));
            coordinates.push_back(
                node.reshape(node.offset(node.scale(at, 2 / static_cast<float>(in[2 + i])), -1),
                             {images, taps, out[2] * out[3], 1}));
        }
        const ValueId planes = node.reshape(node.input(0), {images, in[1] / groups, in[2], in[3]});
        const ValueId samples =
            node.add(graph::GridSample{}, {planes, node.concat(coordinates, 3)});
        return node.has_input(4)
                   ? node.apply(Mul, samples,
                                node.reshape(node.input(4), {images, 1, taps, out[2] * out[3]}))
                   : samples;
    });
    const Filter filter{node.reshape(node.input(1), {weights[0], weights[1] * taps, 1, 1}),
                        node.optional_input(3), node.get<int64_t>("group", 1)};
    return convolve(node, node.reshape(met, {in[0], in[1] * taps, out[2], out[3]}), filter,
                    std::array<Window, 2>());
}

} // namespace ane::importer::operators
