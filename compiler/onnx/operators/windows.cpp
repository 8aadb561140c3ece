// SPDX-License-Identifier: MIT
#include "compiler/onnx/operators/windows.hpp"

#include "compiler/support/arithmetic.hpp"

#include <algorithm>

namespace ane::importer::operators {
namespace {

void pad_automatically(Window& window, int64_t size, std::string_view mode) {
    graph::Sweep& sweep = window.sweep;
    const int64_t covered = (ceil_div(size, sweep.stride) - 1) * sweep.stride + window.reach();
    const int64_t total = mode == "VALID" ? 0 : std::max<int64_t>(covered - size, 0);
    const int64_t before = mode == "SAME_LOWER" ? total - total / 2 : total / 2;
    check_pads_agree(sweep, before, total - before);
    sweep.pad_before = before;
    sweep.pad_after = total - before;
}

/// Adds a last, partial window, unless it would start beyond the input.
void round_up(Window& window, int64_t size) {
    graph::Sweep& sweep = window.sweep;
    const int64_t slack = size + sweep.pad_before + sweep.pad_after - window.reach();
    if (slack <= -sweep.stride)
        return;
    int64_t last_start = align_up(std::max<int64_t>(slack, 0), sweep.stride);
    if (last_start >= size + sweep.pad_before)
        last_start -= sweep.stride;
    window.overhang = std::max<int64_t>(last_start - slack, 0);
    if (slack - last_start >= sweep.stride)
        sweep.pad_after = std::max<int64_t>(sweep.pad_after - (slack - last_start), 0);
}

} // namespace

Integers read_list(Conversion& node, std::string_view name, size_t length, int64_t least,
                   int64_t since) {
    auto list = node.get<Integers>(name, Integers(length, least), since);
    check_length(name, list.size(), length);
    check_bounds(name, list, least);
    return list;
}

void check_pads_agree(const graph::Sweep& given, int64_t before, int64_t after) {
    const bool has_pads = given.pad_before != 0 || given.pad_after != 0;
    if (has_pads && (given.pad_before != before || given.pad_after != after))
        throw InputError("'pads' contradicts 'auto_pad'; remove one of them");
}

Shape spatial_shape(const Shape& shape) {
    if (shape.size() < 3)
        throw InputError("shape {} has no spatial axis", graph::to_string(shape));
    return {shape.begin() + 2, shape.end()};
}

std::vector<Window> explicit_windows(Conversion& node, const Shape& kernel,
                                     int64_t dilations_since) {
    const size_t count = kernel.size();
    check_bounds("kernel_shape", kernel, 1);
    const Integers strides = read_list(node, "strides", count, 1);
    const Integers dilations = read_list(node, "dilations", count, 1, dilations_since);
    const Integers pads = read_list(node, "pads", 2 * count, 0);
    std::vector<Window> windows(count);
    for (size_t i = 0; i < count; ++i)
        windows[i] = {kernel[i], {strides[i], dilations[i], pads[i], pads[count + i]}};
    return windows;
}

std::vector<Window> read_windows(Conversion& node, const Shape& input, const Shape& kernel,
                                 int64_t dilations_since, bool rounds_up) {
    const Shape sizes = spatial_shape(input);
    const size_t count = sizes.size();
    if (kernel.size() != count)
        throw InputError("a kernel of shape {} does not suit an input of shape {}",
                         graph::to_string(kernel), graph::to_string(input));
    std::vector<Window> windows = explicit_windows(node, kernel, dilations_since);
    const auto mode = node.choice("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"});
    for (size_t i = 0; i < count; ++i) {
        // The specification's sizes for automatic padding are the same in either ceil_mode.
        if (mode != "NOTSET")
            pad_automatically(windows[i], sizes[i], mode);
        else if (rounds_up)
            round_up(windows[i], sizes[i]);
    }
    return windows;
}

} // namespace ane::importer::operators
