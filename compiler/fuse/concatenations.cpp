// SPDX-License-Identifier: MIT
// Keeps tensors from being joined only to be taken apart, or worked on when they no longer fit L2.
#include "compiler/fuse/rules.hpp"
#include "compiler/target/limits.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace ane::fuse {

using namespace graph;
using namespace rewrite;

namespace {

/// From here, a tensor and a result of its size take half of L2.
constexpr int64_t large_bytes = ANE_L2_BYTES / 4;
/// Parts that average less than this are not worth a task each.
constexpr int64_t worthwhile_part_bytes = large_bytes / 4;
/// A node takes several tasks, so a graph of more may have none to spare.
constexpr int64_t most_nodes = target::max_tasks / 8;
constexpr int64_t most_added_nodes = most_nodes / 8;

int64_t bytes_of(const Rewriter& graph, ValueId value) {
    return element_count(graph.shape(value)) * target::element_bytes;
}

/// Such as the border that padding adds. By itself, it would have no axis to serve as its lane.
bool has_sliver(const Rewriter& graph, const Node& concat) {
    constexpr int64_t thinnest_share = 64;
    const int64_t axis = as<Concat>(concat)->axis;
    return std::ranges::any_of(concat.inputs, [&](ValueId part) {
        const int64_t length = graph.shape(part)[axis];
        return length < target::column_alignment &&
               length * thinnest_share < graph.shape(concat.output)[axis];
    });
}

/// Whether the node joins few and large parts, counting those of the concatenations within it. That
/// also bounds how deep the rewrites below recurse.
bool is_large_concatenation(const Rewriter& graph, const Node& node) {
    const int64_t bytes = bytes_of(graph, node.output);
    if (!as<Concat>(node) || bytes < large_bytes || has_sliver(graph, node))
        return false;
    const int64_t allowed = std::min(most_parts, bytes / worthwhile_part_bytes);
    std::vector<ValueId> pending = node.inputs;
    int64_t parts = std::ssize(pending);
    while (!pending.empty() && parts <= allowed) {
        const std::optional inner = graph.producer(pending.back());
        pending.pop_back();
        if (inner && as<Concat>(inner)) {
            pending.insert(pending.end(), inner->inputs.begin(), inner->inputs.end());
            parts += std::ssize(inner->inputs) - 1;
        }
    }
    return parts <= allowed;
}

/// One slice that takes `first` and then `second` along `axis`.
std::optional<Node> joined_slice(Node first, const Node& second, int64_t axis) {
    auto* slice = std::get_if<Slice>(&first.op);
    const auto* next = as<Slice>(second);
    if (!slice || !next || first.inputs != second.inputs || slice->steps != next->steps)
        return std::nullopt;
    std::vector<int64_t> following = slice->starts;
    following[axis] += slice->sizes[axis] * slice->steps[axis];
    slice->sizes[axis] += next->sizes[axis];
    return following == next->starts ? std::optional(first) : std::nullopt;
}

/// Whether each position of a convolution's result along `axis` needs only that of its source.
bool is_local_along(const Rewriter& graph, const Node& conv, int64_t axis) {
    if (axis < row_axis)
        return axis != channel_axis;
    const Sweep& sweep = as<Conv>(conv)->sweep.at(axis - row_axis);
    return graph.shape(conv.inputs[1])[axis] == 1 && sweep.stride == 1 && sweep.pad_before == 0 &&
           sweep.pad_after == 0;
}

/// The axis of the node's result that `axis` of its first input becomes, if the node treats each
/// position along it by itself.
std::optional<int64_t> independent_axis(const Rewriter& graph, const Node& node, int64_t axis) {
    const Shape before = graph.shape(node.inputs[0]);
    const Shape after = graph.shape(node.output);
    if (const auto* transpose = as<Transpose>(node))
        return std::ranges::find(transpose->order, axis) - transpose->order.begin();
    if (as<Reshape>(node))
        return axis_after_reshape(before, axis, after);
    bool independent = as<Unary>(node) != nullptr;
    if (const auto* softmax = as<Softmax>(node))
        independent = softmax->axis != axis;
    else if (const auto* reduce = as<Reduce>(node))
        independent = std::ranges::count(reduce->axes, axis) == 0;
    else if (as<Binary>(node))
        independent = after == before;
    else if (as<MatMul>(node))
        independent = !graph.constant(node.inputs[1]) && axis < std::ssize(before) - 2 &&
                      std::ranges::equal(std::span(before).first(before.size() - 2),
                                         std::span(after).first(after.size() - 2));
    else if (as<Conv>(node)) // each part reads the weights again
        independent = is_local_along(graph, node, axis) &&
                      bytes_of(graph, node.inputs[1]) <= worthwhile_part_bytes / 8;
    return independent ? std::optional(axis) : std::nullopt;
}

Replacement join_adjacent_slices(Rewriter& graph, const Concat& concat,
                                 std::span<const ValueId> inputs) {
    std::vector<ValueId> parts;
    for (const ValueId part : inputs) {
        const std::optional last = parts.empty() ? std::nullopt : graph.producer(parts.back());
        const std::optional next = graph.producer(part);
        if (const auto both = last && next ? joined_slice(*last, *next, concat.axis) : std::nullopt)
            parts.back() = graph.add(*both);
        else
            parts.push_back(part);
    }
    return parts.size() < inputs.size() ? Replacement(graph.add(concat, parts)) : std::nullopt;
}

/// The slice of a concatenation, as a concatenation of slices.
Replacement slice_parts(Rewriter& graph, const Slice& slice, const Node& whole,
                        PartBudget& budget) {
    const int64_t axis = as<Concat>(whole)->axis;
    if (slice.steps[axis] != 1 || !budget.take(std::ssize(whole.inputs)))
        return std::nullopt;
    std::vector<ValueId> pieces;
    int64_t end = 0;
    for (const ValueId part : whole.inputs) {
        const int64_t start = std::exchange(end, end + graph.shape(part)[axis]);
        Slice own = slice;
        own.starts[axis] = std::max<int64_t>(slice.starts[axis] - start, 0);
        own.sizes[axis] =
            std::min(slice.starts[axis] + slice.sizes[axis], end) - start - own.starts[axis];
        if (own.sizes[axis] <= 0)
            continue;
        const std::optional inner = graph.sole_producer(part);
        const Replacement piece =
            inner && as<Concat>(inner) ? slice_parts(graph, own, *inner, budget) : std::nullopt;
        pieces.push_back(piece ? *piece : graph.add(own, {part}));
    }
    return graph.add(Concat{axis}, pieces);
}

/// The values that are outputs, or that anything but a slice reads.
std::set<ValueId> values_read_whole(const Graph& graph) {
    std::set<ValueId> values;
    for (const Node& node : graph.nodes)
        if (!as<Slice>(node))
            values.insert(node.inputs.begin(), node.inputs.end());
    for (const Port& output : graph.outputs)
        values.insert(output.value);
    return values;
}

} // namespace

PartBudget::PartBudget(const Graph& graph)
    : left_(std::ssize(graph.nodes) <= most_nodes ? most_added_nodes : 0) {}

bool PartBudget::take(int64_t parts) {
    if (parts > left_)
        return false;
    left_ -= parts;
    return true;
}

ValueId slice_operand(Rewriter& graph, ValueId operand, int64_t axis, int64_t start, int64_t size) {
    const Shape shape = graph.shape(operand);
    const int64_t own = axis + std::ssize(shape);
    return own >= 0 && shape[own] > 1 ? graph.slice(operand, own, start, size) : operand;
}

Replacement work_on_parts(Rewriter& graph, const Node& node, PartBudget& budget) {
    const std::optional whole = graph.sole_producer(node.inputs[0]);
    if (!whole || !is_large_concatenation(graph, *whole))
        return std::nullopt;
    const int64_t axis = as<Concat>(whole)->axis;
    const std::optional result_axis = independent_axis(graph, node, axis);
    if (!result_axis || !budget.take(std::ssize(whole->inputs)))
        return std::nullopt;
    const auto rank = std::ssize(graph.shape(whole->output));
    std::vector<ValueId> results;
    int64_t start = 0;
    for (const ValueId part : whole->inputs) {
        const int64_t size = graph.shape(part)[axis];
        Node piece = node;
        piece.inputs[0] = part;
        if (auto* reshape = std::get_if<Reshape>(&piece.op))
            reshape->shape[*result_axis] = size;
        if (is_any<Binary, MatMul>(node))
            piece.inputs[1] = slice_operand(graph, node.inputs[1], axis - rank, start, size);
        results.push_back(graph.add(piece));
        start += size;
    }
    return graph.add(Concat{*result_axis}, results);
}

void dissolve_concatenations(Graph& graph, const NodeFilter& on_engine) {
    if (std::ranges::none_of(graph.nodes, is_any<Concat>))
        return;
    std::set read_whole = values_read_whole(graph);
    PartBudget budget(graph);
    const auto dissolve = [&](Rewriter& rewriter, const Node& node) -> Replacement {
        if (const Replacement same = drop_idle_movement(rewriter, node))
            return same;
        if (const auto* concat = as<Concat>(node))
            return join_adjacent_slices(rewriter, *concat, node.inputs);
        const auto* slice = as<Slice>(node);
        if (!slice)
            return work_on_parts(rewriter, node, budget);
        const std::optional whole = rewriter.producer(node.inputs[0]);
        return whole && is_large_concatenation(rewriter, *whole) &&
                       !read_whole.contains(whole->output)
                   ? slice_parts(rewriter, *slice, *whole, budget)
                   : std::nullopt;
    };
    const Rule rule = [&](Rewriter& rewriter, const Node& node) {
        const Replacement result = dissolve(rewriter, node);
        if (result && read_whole.contains(node.output))
            read_whole.insert(*result);
        return result;
    };
    apply(graph, {&rule, 1}, on_engine);
}

} // namespace ane::fuse
