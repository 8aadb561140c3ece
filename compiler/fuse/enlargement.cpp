// SPDX-License-Identifier: MIT
// A 1x1 convolution of an image whose pixels have been repeated is cheaper before the repetition.
#include "compiler/fuse/rules.hpp"

#include <algorithm>

namespace ane::fuse {

using namespace graph;
using namespace rewrite;

namespace {

/// A convolution with fewer multiply-adds than this has little to save.
constexpr int64_t worthwhile_multiply_adds = int64_t{1} << 24;

/// The reshapes, and concatenations of a tensor with itself, that lead from a smaller image.
using Enlargement = std::vector<Node>;

bool only_repeats_pixels(const Rewriter& graph, const Node& node) {
    const Shape before = graph.shape(node.inputs[0]);
    const Shape after = graph.shape(node.output);
    return is_any<Reshape, Concat>(node) &&
           std::ranges::count(node.inputs, node.inputs[0]) == std::ssize(node.inputs) &&
           std::ssize(before) > row_axis &&
           std::equal(before.begin(), before.begin() + row_axis, after.begin());
}

/// Empty unless the image is an enlarged one that nothing else reads.
Enlargement enlargement_of(const Rewriter& graph, ValueId image) {
    Enlargement steps;
    size_t from_image = 0;
    for (std::optional node = graph.sole_producer(image); node && only_repeats_pixels(graph, *node);
         node = graph.producer(node->inputs[0])) {
        steps.push_back(*node);
        const Shape source = graph.shape(node->inputs[0]);
        if (source.size() == 4 && element_count(source) < element_count(graph.shape(image)))
            from_image = steps.size();
    }
    steps.resize(from_image);
    std::ranges::reverse(steps);
    return steps;
}

ValueId enlarge(Rewriter& graph, ValueId image, Enlargement steps) {
    const int64_t channels = graph.shape(image)[channel_axis];
    for (Node& step : steps) {
        std::ranges::fill(step.inputs, image);
        if (auto* reshape = std::get_if<Reshape>(&step.op))
            reshape->shape[channel_axis] = channels;
        image = graph.add(step);
    }
    return image;
}

bool is_pointwise(const Rewriter& graph, const Node& node) {
    const auto* conv = as<Conv>(node);
    const auto is_plain = [](const Sweep& sweep) {
        return sweep.stride == 1 && sweep.pad_before == 0 && sweep.pad_after == 0;
    };
    return conv && conv->groups == 1 && std::ranges::all_of(conv->sweep, is_plain) &&
           graph.shape(node.inputs[1])[row_axis] == 1 &&
           graph.shape(node.inputs[1])[column_axis] == 1;
}

} // namespace

// Not where the image is joined to another first: two partial sums would each be rounded to fp16,
// which loses their total where they cancel.
Replacement convolve_before_enlarging(Rewriter& graph, const Node& node) {
    if (!is_pointwise(graph, node))
        return std::nullopt;
    const Shape result = graph.shape(node.output);
    const int64_t channels = graph.shape(node.inputs[0])[channel_axis];
    if (channels < result[channel_axis] ||
        channels * element_count(result) < worthwhile_multiply_adds)
        return std::nullopt;
    const Enlargement steps = enlargement_of(graph, node.inputs[0]);
    if (steps.empty())
        return std::nullopt;
    Node conv = node;
    conv.inputs[0] = steps[0].inputs[0];
    return enlarge(graph, graph.add(conv), steps);
}

} // namespace ane::fuse
