// SPDX-License-Identifier: MIT
#include "compiler/onnx/trial.hpp"

#include "compiler/onnx/operator_table.hpp"
#include "compiler/support/error.hpp"

namespace ane::importer {

Trial::Trial(const GraphDescription& model, TrialSizes sizes) : sizes_(sizes) {
    for (const auto* ports : {&model.inputs, &model.outputs, &model.annotations})
        for (const PortDescription& port : *ports)
            declared_.emplace(port.name, &port);
}

std::optional<graph::ValueId> Trial::stand_in(graph::Graph& graph, const std::string& name) {
    const auto found = declared_.find(name);
    if (found == declared_.end())
        return std::nullopt;
    const PortDescription& port = *found->second;
    if (!port.dimensions)
        return std::nullopt;
    graph::Shape shape;
    for (const auto& [size, symbol] : *port.dimensions) {
        int64_t guess = shape.empty() ? sizes_.first_axis : sizes_.other_axes;
        if (size < 0 && !symbol.empty())
            guess = named_sizes_.emplace(symbol, guess).first->second;
        guessed_a_size = guessed_a_size || size < 0;
        shape.push_back(size < 0 ? guess : size);
    }
    try {
        return graph.add_input(name, element_type(port.type), shape);
    } catch (const InputError&) {
        return std::nullopt;
    }
}

bool Trial::is_data(const std::string& name) const {
    // Shapes, axes and scales are short lists, whose length the model knows.
    constexpr int64_t most_deciding_elements = 64;
    int64_t elements = 1;
    for (const Dimension& dimension : *declared_.at(name)->dimensions) {
        if (dimension.size < 0 || dimension.size > most_deciding_elements)
            return true;
        elements *= dimension.size;
        if (elements > most_deciding_elements)
            return true;
    }
    return false;
}

std::string Trial::refusal_untried(const NodeDescription& node) const {
    const Operator* op = find_operator(node.origin.op);
    if (!op)
        return "the operator is not supported";
    if (node.opset < op->since)
        return fmt::format("the operator does not exist before opset {}", op->since);
    if (has_run_time_size(*op))
        return "the size of its result is known only at run time, and the nodes that read it "
               "could not be checked";
    try {
        for (const std::string& name : node.outputs)
            if (declared_.contains(name) && declared_.at(name)->type != 0)
                element_type(declared_.at(name)->type);
    } catch (const InputError& error) {
        return error.what();
    }
    return "";
}

} // namespace ane::importer
