// SPDX-License-Identifier: MIT
// Applies a table of local rewrites to a graph, in one pass.
#pragma once

#include "compiler/graph/graph.hpp"

#include <functional>

namespace ane::rewrite {

using graph::Node;
using graph::ValueId;

class Rewriter;
using Replacement = std::optional<ValueId>;

/// Returns the value that replaces the node's result, or nothing if the rule does not apply. Rules
/// only add nodes; those left unused are dropped afterwards. The first rule that applies wins, and
/// the nodes that it adds normally go through the table in their turn.
using Rule = std::function<Replacement(Rewriter&, const Node&)>;
using NodeFilter = std::function<bool(const Node&)>;

/// What becomes of the nodes that a rule adds.
enum class Added { Rewritten, Kept };

/// Rules neither see nor change the nodes that `eligible` rejects.
void apply(graph::Graph& graph, std::span<const Rule> rules, const NodeFilter& eligible,
           Added added = Added::Rewritten);

/// A rule's access to the graph.
class Rewriter {
public:
    graph::Shape shape(ValueId value) const { return graph_[value].shape; }
    graph::ElementType type(ValueId value) const { return graph_[value].type; }
    /// Null unless the value is a constant.
    const graph::Tensor* constant(ValueId value) const { return graph_[value].constant.get(); }
    /// The value, if it is a constant without axes.
    std::optional<float> scalar(ValueId value) const;
    /// Whether the node is a Conv, or a MatMul by one constant matrix on its right.
    bool has_weights(const Node& node) const;
    std::optional<Node> producer(ValueId value) const;
    /// The producer, if nothing else reads its result, so that it may be replaced at no cost.
    std::optional<Node> sole_producer(ValueId value) const;

    /// The producer, if it is an operation of this kind with no activation.
    template <typename Op>
    std::optional<Node> producer_of(ValueId value, typename Op::Kind kind) const {
        std::optional node = producer(value);
        const Op* op = node ? std::get_if<Op>(&node->op) : nullptr;
        return op && op->kind == kind && !node->activation ? node : std::nullopt;
    }
    /// The value before any reshapes that made it.
    ValueId before_reshapes(ValueId value) const;

    /// Adds a node on behalf of the model's node that is being rewritten.
    ValueId add(graph::Operation op, std::vector<ValueId> inputs,
                std::optional<graph::Unary> activation = std::nullopt);
    /// Adds a changed copy of a node, which keeps its origin.
    ValueId add(const Node& node);
    /// A constant of the same element type as `like`.
    ValueId add_constant(ValueId like, graph::Shape shape, std::vector<float> elements);

    ValueId reshape(ValueId value, graph::Shape shape);
    ValueId transpose(ValueId value, std::vector<int64_t> order);
    ValueId slice(ValueId value, int64_t axis, int64_t start, int64_t size, int64_t step = 1);
    ValueId pad(ValueId value, int64_t axis, int64_t before, int64_t after, float filler);
    ValueId unary(graph::Unary::Kind kind, ValueId value);
    ValueId binary(graph::Binary::Kind kind, ValueId a, ValueId b);
    ValueId by_scalar(graph::Binary::Kind kind, ValueId value, float scalar);

private:
    friend void apply(graph::Graph&, std::span<const Rule>, const NodeFilter&, Added);
    Rewriter(graph::Graph& graph, std::span<const Rule> rules, Added added)
        : graph_(graph), rules_(rules), added_(added) {}

    ValueId rewrite_last_node(std::span<const Rule> rules);
    void change_readers(ValueId value, int64_t change);

    struct Facts {
        std::optional<size_t> producer; ///< Index of an eligible node.
        int64_t readers = 0;
    };

    graph::Graph& graph_;
    std::span<const Rule> rules_;
    Added added_;
    std::vector<Facts> facts_;
    graph::Origin origin_;
};

} // namespace ane::rewrite
