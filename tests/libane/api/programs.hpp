// SPDX-License-Identifier: MIT
// Small compiled programs, as the contents of .anep files. Their arithmetic is exact in fp16.
#pragma once

#include "compiler/compile.hpp"
#include "tests/support/anep_file.hpp"

namespace programs {

using File = std::vector<std::byte>;
using namespace ane::graph;

inline const Shape shape = {1, 2, 1, 3};

/// y = relu(x)
inline File relu() {
    Graph graph;
    const ValueId x = graph.add_input("x", ElementType::Float32, shape);
    graph.outputs = {{"y", graph.add(Unary{}, {x}, {"relu", "Relu"})}};
    return ane::program::write_anep(ane::compiler::compile(graph, {}));
}

/// y = relu(relu(x)[..., order]), where only the host can do the middle step.
inline File shuffle() {
    Graph graph;
    const ValueId x = graph.add_input("x", ElementType::Float32, shape);
    const ValueId order = graph.add_input("order", ElementType::Int64, {3});
    const auto mix = [&](ValueId value, const char* name) {
        const ValueId identity = graph.add_constant(Tensor::of_floats({2, 2, 1, 1}, {1, 0, 0, 1}));
        return graph.add(Unary{}, {graph.add(Conv{}, {value, identity}, {name, "Conv"})},
                         {std::string(name) + "_relu", "Relu"});
    };
    const ValueId picked = graph.add(Gather{3}, {mix(x, "first"), order}, {"pick", "Gather"});
    graph.outputs = {{"y", mix(picked, "second")}};
    return ane::program::write_anep(ane::compiler::compile(graph, {}));
}

/// sum = x + previous sum, as state.
inline File accumulate() {
    Graph graph;
    const ValueId x = graph.add_input("x", ElementType::Float32, shape);
    const ValueId before = graph.add_input("before", ElementType::Float32, shape);
    graph.outputs = {{"sum", graph.add(Binary{}, {x, before}, {"add", "Add"})}};
    return ane::program::write_anep(ane::compiler::compile(graph, {.states = {{"before", "sum"}}}));
}

} // namespace programs
