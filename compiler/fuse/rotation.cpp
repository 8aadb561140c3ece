// SPDX-License-Identifier: MIT
// Rotary positions, as exporters write them: x cos + [-second half of x, first half] sin. That
// takes five tasks. Two products of a half with a table, which all layers share, and their sum take
// three.
#include "compiler/fuse/rules.hpp"
#include "compiler/target/limits.hpp"

#include <map>

namespace ane::fuse {

using namespace graph;
using namespace rewrite;
using enum Binary::Kind;

namespace {

/// The halves are broadcast, and so have to lie in L2.
constexpr int64_t most_elements = ANE_L2_BYTES / 16 / target::element_bytes;

struct Rotation {
    ValueId x;
    ValueId cosines;
    ValueId sines;
};

/// The tensor of which the value is the first (0) or second (1) half along the last axis.
std::optional<ValueId> halved(const Rewriter& graph, ValueId value, int64_t half) {
    const std::optional node = graph.producer(value);
    const auto* slice = as<Slice>(node);
    if (!node || !slice)
        return std::nullopt;
    Shape whole = slice->sizes;
    whole.back() *= 2;
    return whole == graph.shape(node->inputs[0]) && slice->steps.back() == 1 &&
                   slice->starts.back() == half * slice->sizes.back()
               ? std::optional(node->inputs[0])
               : std::nullopt;
}

/// The x of [-second half of x, first half].
std::optional<ValueId> turned(const Rewriter& graph, ValueId value) {
    const std::optional node = graph.producer(value);
    if (!node || !as<Concat>(node) || node->inputs.size() != 2)
        return std::nullopt;
    const std::optional negation = graph.producer_of<Binary>(node->inputs[0], Mul);
    const std::optional x = halved(graph, node->inputs[1], 0);
    return x && negation && graph.scalar(negation->inputs[1]) == -1.0F &&
                   halved(graph, negation->inputs[0], 1) == x &&
                   graph.shape(value) == graph.shape(*x)
               ? x
               : std::nullopt;
}

std::optional<Rotation> rotation_of(const Rewriter& graph, const Node& node) {
    if (!is_binary(node, Add) || node.activation)
        return std::nullopt;
    const std::optional straight = graph.producer_of<Binary>(node.inputs[0], Mul);
    const std::optional across = graph.producer_of<Binary>(node.inputs[1], Mul);
    if (!straight || !across || turned(graph, across->inputs[0]) != straight->inputs[0])
        return std::nullopt;
    const Rotation rotation = {straight->inputs[0], straight->inputs[1], across->inputs[1]};
    const Shape shape = graph.shape(rotation.x);
    const Shape table = graph.shape(rotation.sines);
    return shape == graph.shape(node.output) && element_count(shape) <= most_elements &&
                   table == graph.shape(rotation.cosines) && !table.empty() &&
                   table.back() == shape.back() && shape.size() < max_rank
               ? std::optional(rotation)
               : std::nullopt;
}

/// Each half of the last axis, after a new axis of size 1.
std::array<ValueId, 2> halves_of(Rewriter& graph, ValueId value) {
    Shape shape = graph.shape(value);
    shape.back() /= 2;
    shape.insert(shape.end() - 1, 2);
    const ValueId split = graph.reshape(value, shape);
    const int64_t axis = std::ssize(shape) - 2;
    return {graph.slice(split, axis, 0, 1), graph.slice(split, axis, 1, 1)};
}

ValueId rotate(Rewriter& graph, const Rotation& rotation) {
    const std::array x = halves_of(graph, rotation.x);
    const std::array cosines = halves_of(graph, rotation.cosines);
    const std::array sines = halves_of(graph, rotation.sines);
    const Concat join = {std::ssize(graph.shape(rotation.sines)) - 1};
    const ValueId first = graph.binary(Mul, x[0], graph.add(join, {cosines[0], sines[1]}));
    const ValueId second =
        graph.binary(Mul, x[1], graph.add(join, {graph.by_scalar(Mul, sines[0], -1), cosines[1]}));
    return graph.reshape(graph.binary(Add, first, second), graph.shape(rotation.x));
}

} // namespace

bool shorten_rotations(Graph& graph, const NodeFilter& on_engine) {
    if (std::ranges::none_of(graph.nodes, is_any<Concat>))
        return false;
    std::map<ValueId, Rotation> shortened;
    const Rule rule = [&](Rewriter& rewriter, const Node& node) -> Replacement {
        if (const std::optional rotation = rotation_of(rewriter, node))
            return shortened.emplace(rotate(rewriter, *rotation), *rotation).first->first;
        // A factor goes before the rotation, from where it may reach the weights.
        const auto found = shortened.find(node.inputs[0]);
        if (found == shortened.end() || !is_binary(node, Mul) || node.activation ||
            !rewriter.scalar(node.inputs[1]) || !rewriter.sole_producer(node.inputs[0]))
            return std::nullopt;
        Rotation scaled = found->second;
        scaled.x = rewriter.binary(Mul, scaled.x, node.inputs[1]);
        return rotate(rewriter, scaled);
    };
    apply(graph, {&rule, 1}, on_engine, Added::Kept);
    return !shortened.empty();
}

} // namespace ane::fuse
