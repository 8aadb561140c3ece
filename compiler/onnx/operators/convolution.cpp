// SPDX-License-Identifier: MIT
// Convolution in any number of dimensions, as the core operation's two.
#include "compiler/onnx/operators/operators.hpp"
#include "compiler/onnx/operators/windows.hpp"

namespace ane::importer::operators {
namespace {

ValueId add_row_axis(Conversion& node, ValueId x) {
    const Shape shape = node.shape(x);
    return node.reshape(x, {shape[0], shape[1], 1, shape[2]});
}

/// The sum, over the taps along the first spatial axis, of convolutions in the others. That axis
/// joins the batch meanwhile.
ValueId convolve_planes(Conversion& node, ValueId x, Filter filter,
                        std::span<const Window> windows) {
    const graph::Sweep& sweep = windows[0].sweep;
    x = node.swap_axes(node.pad(x, 2, sweep.pad_before, sweep.pad_after), 1, 2);
    Shape shape = node.shape(x);
    const int64_t batch = shape[0];
    if (windows[0].reach() > shape[1])
        throw InputError("a window that spans {} does not fit in a padded input of {}",
                         windows[0].reach(), shape[1]);
    const int64_t planes = (shape[1] - windows[0].reach()) / sweep.stride + 1;
    shape.erase(shape.begin());
    shape[0] = batch * planes;
    const ValueId weights = filter.weights;
    ValueId sum = 0;
    for (int64_t tap = 0; tap < windows[0].size; ++tap) {
        filter.weights = drop_axes(node, node.slice(weights, 2, tap, 1), {2});
        const ValueId met = node.slice(x, 1, tap * sweep.dilation, planes, sweep.stride);
        const ValueId term = convolve(node, node.reshape(met, shape), filter, windows.subspan(1));
        sum = tap == 0 ? term : node.apply(Binary::Kind::Add, sum, term);
        filter.bias.reset();
    }
    shape = node.shape(sum);
    shape[0] = planes;
    shape.insert(shape.begin(), batch);
    return node.swap_axes(node.reshape(sum, shape), 1, 2);
}

} // namespace

ValueId convolve(Conversion& node, ValueId x, const Filter& filter,
                 std::span<const Window> windows) {
    if (windows.size() > 2)
        return convolve_planes(node, x, filter, windows);
    if (windows.size() == 1) {
        const Filter wide{add_row_axis(node, filter.weights), filter.bias, filter.groups};
        const std::array both = {Window{}, windows[0]};
        return drop_axes(node, convolve(node, add_row_axis(node, x), wide, both), {2});
    }
    std::vector<ValueId> inputs = {x, filter.weights};
    if (filter.bias)
        inputs.push_back(*filter.bias);
    return node.add(graph::Conv{{windows[0].sweep, windows[1].sweep}, filter.groups}, inputs);
}

Shape kernel_shape(Conversion& node, ValueId weights) {
    // A convolution in three or more dimensions takes several nodes for each of these.
    constexpr int64_t most_outer_taps = 4096;
    Shape kernel = spatial_shape(node.shape(weights));
    if (const auto declared = node.get<Integers>("kernel_shape", kernel); declared != kernel)
        throw InputError("'kernel_shape' is {}, but the weights have shape {}",
                         graph::to_string(declared), graph::to_string(node.shape(weights)));
    if (kernel.size() > 2 && product(kernel, 0, std::ssize(kernel) - 2) > most_outer_taps)
        node.unsupported(fmt::format("a kernel of shape {}", graph::to_string(kernel)));
    return kernel;
}

ValueId conv_of(Conversion& node, ValueId x, ValueId weights, std::optional<ValueId> bias) {
    return convolve(node, x, {weights, bias, node.get<int64_t>("group", 1)},
                    read_windows(node, node.shape(x), kernel_shape(node, weights)));
}

ValueId conv(Conversion& node) {
    return conv_of(node, node.input(0), node.input(1), node.optional_input(2));
}

ValueId causal_conv(Conversion& node) {
    const ValueId x = node.input(0);
    const Shape shape = node.shape(x, 3, "input");
    Window window{node.shape(node.input(1), 3, "weight")[2]};
    window.sweep.dilation = node.get<int64_t>("dilation", 1, 29);
    check_bounds("dilation", {window.sweep.dilation}, 1);
    check_bounds("weight", {window.size}, 1);
    const int64_t history = window.reach() - 1;
    const auto past = node.optional_input(3);
    if (past)
        check_shape_is("past state", node.shape(*past), {shape[0], shape[1], history});
    const ValueId all =
        past && history > 0 ? node.concat({*past, x}, 2) : node.pad(x, 2, history, 0);
    node.set_output(1, node.slice(all, 2, shape[2], history));
    const Filter filter{node.input(1), node.optional_input(2), shape[1]};
    const ValueId y = shape[2] == 0 ? x : convolve(node, all, filter, std::array{window});
    return node.choice("activation", {"none", "silu", "swish"}) == "none"
               ? y
               : node.apply(Unary::Kind::Silu, y);
}

} // namespace ane::importer::operators
