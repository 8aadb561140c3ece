// SPDX-License-Identifier: MIT
// Transposed convolution as ordinary ones. Along an axis of stride s, the outputs at s * q + r for
// one phase r meet the same taps, so each phase is a convolution of the input as it is.
#include "compiler/onnx/operators/operators.hpp"
#include "compiler/onnx/operators/windows.hpp"
#include "compiler/support/arithmetic.hpp"

#include <algorithm>
#include <numeric>

namespace ane::importer::operators {
namespace {

/// Neighbouring phases whose taps meet the same inputs, and so share a convolution.
struct Phases {
    int64_t count = 0;
    Window window;
    Integers taps; ///< For each phase, its taps of the kernel in the order of the inputs.
};

/// A phase that no tap reaches gets the tap past the kernel's end, which is zero.
std::vector<Phases> phases_of(const Window& kernel) {
    const auto [stride, dilation, before, after] = kernel.sweep;
    graph::check_generated({std::max(stride, kernel.size), 64});
    std::vector<Integers> taps(stride);
    for (int64_t tap = kernel.size; tap-- > 0;)
        taps[tap * dilation % stride].push_back(tap);
    std::vector<Phases> all;
    for (Integers& own : taps) {
        const int64_t behind = own.empty() ? 0 : own.front() * dilation / stride;
        if (own.empty())
            own.push_back(kernel.size);
        if (all.empty() || all.back().window.size != std::ssize(own) ||
            all.back().window.sweep.pad_before != behind)
            all.push_back(
                {0, {std::ssize(own), {1, dilation / std::gcd(stride, dilation), behind}}});
        ++all.back().count;
        all.back().taps.insert(all.back().taps.end(), own.begin(), own.end());
    }
    return all;
}

class TransposedConvolution {
public:
    /// `sizes` are the output's, after each window's `pad_before` has been cropped.
    TransposedConvolution(Conversion& node, ValueId x, const Filter& filter,
                          const std::vector<Window>& kernel, const Shape& sizes)
        : node_(node), x_(x), filter_(filter), kernel_(kernel), sizes_(sizes) {
        const Shape in = node.shape(x);
        const Shape weights = node.shape(filter.weights);
        check_bounds("group", {filter.groups}, 1);
        if (weights[0] != in[1] || in[1] % filter.groups != 0)
            throw InputError("weights of shape {} in {} group(s) do not fit an input of shape {}",
                             graph::to_string(weights), filter.groups, graph::to_string(in));
        channels_ = weights[1] * filter.groups;
        if (filter.bias)
            check_shape_is("bias", node.shape(*filter.bias), {channels_});
        for (size_t i = 0; i < kernel.size(); ++i) {
            const graph::Sweep& sweep = kernel[i].sweep;
            const int64_t steps = std::max(ceil_div(sweep.pad_before + sizes[i], sweep.stride),
                                           in[2 + i] + (kernel[i].reach() - 1) / sweep.stride);
            for (Phases& phases : axes_.emplace_back(phases_of(kernel[i])))
                phases.window.sweep.pad_after =
                    steps - 1 + phases.window.reach() - in[2 + i] - phases.window.sweep.pad_before;
        }
    }

    ValueId build() {
        const int64_t axes = std::ssize(axes_);
        const ValueId phases = join({}, filter_.weights);
        const Shape split = node_.shape(phases);
        Integers order = {0, 1};
        Shape shape = {split[0], channels_};
        for (int64_t i = 0; i < axes; ++i) {
            order.insert(order.end(), {2 + axes + i, 2 + i});
            shape.push_back(split[2 + i] * split[2 + axes + i]);
        }
        const ValueId uncropped = node_.reshape(node_.transpose(phases, order), shape);
        graph::Slice kept = node_.whole(uncropped);
        for (int64_t i = 0; i < axes; ++i) {
            kept.starts[2 + i] = kernel_[i].sweep.pad_before;
            kept.sizes[2 + i] = sizes_[i];
        }
        return node_.slice(uncropped, kept);
    }

private:
    /// As [batch, channels, phases..., steps...], with every phase of the axes not yet `chosen`.
    ValueId join(std::vector<const Phases*> chosen, ValueId weights) {
        const auto axis = std::ssize(chosen);
        if (chosen.size() == axes_.size())
            return convolve_phases(chosen, weights);
        std::vector<ValueId> parts;
        chosen.push_back(nullptr);
        for (const Phases& phases : axes_[axis]) {
            chosen.back() = &phases;
            const bool needs_zero = std::ranges::count(phases.taps, kernel_[axis].size) > 0;
            const ValueId source = node_.pad(weights, 2 + axis, 0, needs_zero ? 1 : 0);
            parts.push_back(join(chosen, node_.take(source, 2 + axis, phases.taps)));
        }
        return node_.concat(std::move(parts), 2 + axis);
    }

    ValueId convolve_phases(const std::vector<const Phases*>& chosen, ValueId weights) {
        const int64_t groups = filter_.groups;
        const int64_t inputs = node_.shape(x_)[1] / groups;
        Shape split = {groups, inputs, channels_ / groups};
        Shape joined = {channels_, inputs};
        Shape result = {node_.shape(x_)[0], channels_};
        Integers order = {0, 2, 1};
        std::vector<Window> windows;
        for (const Phases* phases : chosen) {
            order.insert(order.begin() + std::ssize(result), std::ssize(split));
            order.push_back(std::ssize(split) + 1);
            split.insert(split.end(), {phases->count, phases->window.size});
            joined[0] = element_count({joined[0], phases->count});
            joined.push_back(phases->window.size);
            result.push_back(phases->count);
            windows.push_back(phases->window);
        }
        Filter filter{node_.reshape(node_.transpose(node_.reshape(weights, split), order), joined),
                      {},
                      groups};
        if (filter_.bias) {
            const Shape each = {channels_, product(result, 2, std::ssize(result))};
            filter.bias =
                node_.reshape(node_.expand(node_.insert_axis(*filter_.bias, 1), each), {joined[0]});
        }
        const ValueId y = convolve(node_, x_, filter, windows);
        for (const int64_t steps : spatial_shape(node_.shape(y)))
            result.push_back(steps);
        return node_.reshape(y, result);
    }

    Conversion& node_;
    ValueId x_;
    const Filter& filter_;
    const std::vector<Window>& kernel_;
    const Shape& sizes_;
    int64_t channels_ = 0;
    std::vector<std::vector<Phases>> axes_;
};

} // namespace

ValueId conv_transpose(Conversion& node) {
    const ValueId x = node.input(0);
    const Filter filter{node.input(1), node.optional_input(2), node.get<int64_t>("group", 1)};
    std::vector<Window> windows = explicit_windows(node, kernel_shape(node, filter.weights));
    Shape sizes = spatial_shape(node.shape(x, node.rank(filter.weights), "input"));
    const Integers extra = read_list(node, "output_padding", sizes.size(), 0);
    const auto mode = node.choice("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"});
    auto asked = node.get<Integers>("output_shape", {});
    if (asked.size() == sizes.size() + 2)
        asked = spatial_shape(asked);
    if (!asked.empty())
        check_length("output_shape", asked.size(), sizes.size());
    check_bounds("output_shape", asked, 1);
    for (size_t i = 0; i < sizes.size(); ++i) {
        graph::Sweep& sweep = windows[i].sweep;
        const int64_t full = (sizes[i] - 1) * sweep.stride + windows[i].reach() + extra[i];
        if (asked.empty() && mode == "NOTSET") {
            sizes[i] = full - sweep.pad_before - sweep.pad_after;
            continue;
        }
        sizes[i] = !asked.empty() ? asked[i] : mode == "VALID" ? full : sizes[i] * sweep.stride;
        const int64_t cropped = std::max<int64_t>(full - sizes[i], 0);
        const int64_t before = mode == "SAME_UPPER" ? cropped / 2 : cropped - cropped / 2;
        // The specification has 'output_shape' override 'pads'.
        if (asked.empty())
            check_pads_agree(sweep, before, cropped - before);
        sweep.pad_before = before;
    }
    check_bounds("the output's size", sizes, 1);
    return TransposedConvolution(node, x, filter, windows, sizes).build();
}

/// Each tap of a block is a channel, which a kernel with a single 1 puts in its place.
ValueId col2im(Conversion& node) {
    const Shape in = node.shape(node.input(0), 3, "input");
    const Shape sizes = node.integer_input(1, "image_shape");
    const Shape block = node.integer_input(2, "block_shape");
    check_length("block_shape", block.size(), std::max<size_t>(sizes.size(), 1));
    check_length("image_shape", sizes.size(), block.size());
    check_bounds("image_shape", sizes, 1);
    const std::vector<Window> windows = explicit_windows(node, block);
    const int64_t taps = element_count(block);
    Shape columns = {in[0], in[1]};
    Shape kernel = {in[1], 1};
    for (size_t i = 0; i < sizes.size(); ++i) {
        const graph::Sweep& sweep = windows[i].sweep;
        columns.push_back((sizes[i] + sweep.pad_before + sweep.pad_after - windows[i].reach()) /
                              sweep.stride +
                          1);
        kernel.push_back(block[i]);
    }
    if (in[1] % taps != 0)
        throw InputError("{} rows do not make blocks of shape {}", in[1], graph::to_string(block));
    const ValueId tap = node.apply(Binary::Kind::Mod, node.iota(in[1], 0, 2), node.integer(taps));
    const ValueId ones =
        node.cast(node.apply(Binary::Kind::Equal, tap, node.iota(taps)), ElementType::Float32);
    const Filter filter{node.reshape(ones, kernel), {}, in[1] / taps};
    return TransposedConvolution(node, node.reshape(node.input(0), columns), filter, windows, sizes)
        .build();
}

} // namespace ane::importer::operators
