// SPDX-License-Identifier: MIT
// Small graphs for the tests of the compiler's phases.
#pragma once

#include "compiler/compile.hpp"

#include <cmath>

namespace ane::test {

using namespace graph;

struct Builder {
    Graph graph;

    ValueId input(Shape shape) {
        return graph.add_input("x" + std::to_string(graph.inputs.size()), ElementType::Float32,
                               std::move(shape));
    }
    ValueId constant(Shape shape, std::vector<float> elements) {
        return graph.add_constant(Tensor::of_floats(std::move(shape), std::move(elements)));
    }
    ValueId scalar(float value) { return constant({}, {value}); }
    /// Distinct values of about 1, none of them zero.
    ValueId weights(const Shape& shape) {
        std::vector<float> elements(element_count(shape));
        for (size_t i = 0; i < elements.size(); ++i)
            elements[i] = 1.5F + std::sin(float(i));
        return constant(shape, elements);
    }
    ValueId add(Operation op, std::vector<ValueId> inputs) {
        return graph.add(std::move(op), std::move(inputs),
                         {"n" + std::to_string(graph.nodes.size()), "Op"});
    }

    program::Program compile(ValueId output, const compiler::Options& options = {}) const {
        Graph whole = graph;
        whole.outputs.push_back({"y", output});
        return compiler::compile(whole, options);
    }

    /// The lines of a phase's dump that match `pattern`, without their comments.
    std::string after(const std::string& phase, ValueId output,
                      const std::string& pattern = "") const;
};

void assert_text(const std::string& actual, const std::string& expected);

} // namespace ane::test
