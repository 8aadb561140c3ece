// SPDX-License-Identifier: MIT
// One of ONNX Runtime's graphs as plain data. It lasts only as long as the call that gave the
// graph.
#pragma once

#include "libane/onnxruntime/ort.hpp"

#include <map>
#include <optional>

namespace ane::ort {

/// Positions in Graph::nodes, in rising order.
using NodeSet = std::vector<size_t>;

struct Value {
    const OrtValueInfo* handle = nullptr;
    std::string name;
    ane_type type = 0;                ///< ONNX's number; 0 if it is not a tensor.
    std::optional<Shape> shape;       ///< -1 for a dynamic dimension; absent if the rank is too.
    std::vector<std::string> symbols; ///< The name of each dimension, if it has one.
    bool is_constant = false;
    bool is_graph_output = false;
    std::optional<size_t> producer;
    NodeSet consumers;

    /// Whether it can be an input or an output of a program.
    bool can_cross() const { return ane_type_size(type) > 0; }
};

struct Node {
    const OrtNode* handle = nullptr;
    std::string name;
    std::string op;
    std::string domain;
    std::string provider; ///< Empty until one has claimed it.
    bool has_subgraphs = false;
    /// Null for one that is left out. What its subgraphs read from outside follows its own inputs.
    std::vector<const Value*> inputs;
    std::vector<const Value*> outputs;
    std::vector<size_t> producers;
    std::vector<size_t> consumers;
};

/// The values at the edge of a set of nodes.
struct Boundary {
    std::vector<const Value*> inputs;
    std::vector<const Value*> constants;
    std::vector<const Value*> outputs;
};

class Graph {
public:
    explicit Graph(const OrtGraph* graph);
    Graph(const Graph&) = delete;

    Boundary boundary_of(const NodeSet& members) const;

    std::string title;       ///< The model's file or, without one, the graph's name.
    std::vector<Node> nodes; ///< Each after those that it reads.
    std::map<std::string, int64_t> opsets;

private:
    Value* find_or_add(const OrtValueInfo* handle);
    void add(const OrtNode* handle);

    std::map<std::string, Value> values_;
};

} // namespace ane::ort
