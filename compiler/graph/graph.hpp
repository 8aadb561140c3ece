// SPDX-License-Identifier: MIT
// The graph IR: logical tensors of static shape, and core operations in execution order.
#pragma once

#include "compiler/graph/operation.hpp"

#include <memory>

namespace ane::graph {

using ValueId = uint32_t;

struct Value {
    std::string name; ///< The model's name for it; empty if the compiler made it.
    ElementType type = ElementType::Float32;
    Shape shape;
    std::shared_ptr<const Tensor> constant; ///< Null unless known at compile time.
};

/// The node of the user's model that a core operation comes from.
struct Origin {
    std::string name; ///< Unique in its model.
    std::string op;
    /// This step is rounded to an integer or used as one, so fp16 will not do for it.
    bool exact = false;
    uint32_t step = 0; ///< Tells the core operations of one node apart, once they are placed.
};

struct Node {
    Operation op;
    std::vector<ValueId> inputs;
    ValueId output = 0;
    Origin origin;
    std::optional<Unary> activation; ///< Applied to the result. Only fusion sets it.
};

/// An input or output of the model. Several outputs may share a value.
struct Port {
    std::string name;
    ValueId value = 0;
    /// An output whose size is known only at run time has its largest shape. This Int64 value of
    /// one element then says how much of `length_axis` is valid.
    std::optional<ValueId> length;
    int64_t length_axis = 0;
};

struct Graph {
    std::vector<Value> values;
    std::vector<Node> nodes;
    std::vector<Port> inputs;
    std::vector<Port> outputs;

    /// References into `values` last only until the next value is added.
    const Value& operator[](ValueId id) const { return values.at(id); }

    ValueId add_input(const std::string& name, ElementType type, Shape shape);
    ValueId add_constant(Tensor tensor);
    /// Appends a node or, if every input is constant, folds it into a constant. Throws InputError
    /// if the inputs break the operation's shape rule.
    ValueId add(Operation op, std::vector<ValueId> inputs, const Origin& origin,
                std::optional<Unary> activation = std::nullopt);

    /// Drops the nodes that no output depends on, and frees constants that nothing reads.
    void prune();
};

/// Throws InputError if a constant of this shape is too large to make out of smaller ones.
void check_generated(const Shape& shape);

/// The multiply-adds of a Conv or MatMul node; 0 for the others.
int64_t multiply_adds(const Graph& graph, const Node& node);

/// One line for each input, constant, node and output.
std::string to_string(const Graph& graph);

} // namespace ane::graph
