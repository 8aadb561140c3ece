// SPDX-License-Identifier: MIT
#include "compiler/decode/history.hpp"

#include "compiler/graph/evaluate.hpp"
#include "compiler/graph/interpret.hpp"
#include "compiler/rewrite/patterns.hpp"
#include "compiler/support/file.hpp"

#include <algorithm>

namespace ane::decode {
namespace {

using namespace graph;

Tensors evaluate_all(const Graph& graph, Tensors inputs, std::vector<float>* peaks) {
    return interpret(graph, std::move(inputs),
                     [&](auto&& /*node*/, auto /*inputs*/, const Tensor& result) {
                         if (peaks)
                             peaks->push_back(rewrite::largest_magnitude(result.floats));
                     });
}

Tensor last_step(const Tensor& tensor, int64_t axis) {
    const size_t rank = tensor.shape.size();
    Slice slice = {Shape(rank, 0), Shape(rank, 1), tensor.shape};
    slice.starts[axis] = tensor.shape[axis] - 1;
    slice.sizes[axis] = 1;
    return evaluate({.op = slice}, std::array{&tensor});
}

} // namespace

std::vector<Port> token_inputs(const Decoder& decoder, const Graph& graph) {
    std::vector<Port> inputs = graph.inputs;
    std::erase_if(inputs, [&](const Port& input) {
        return input.name == decoder.mask || input.name == decoder.positions ||
               decoder.is_state(input.name);
    });
    return inputs;
}

Tensors History::feed(const Graph& graph, Tensors token, std::vector<float>* peaks) {
    tokens_.push_back(std::move(token));
    Tensors outputs = evaluate_all(graph, inputs_at(graph, std::ssize(rows_)), peaks);
    Tensors& row = rows_.emplace_back();
    for (const auto& [input, output, axis] : decoder_->states)
        row[input] = outputs[output] = last_step(outputs.at(output), *axis);
    return outputs;
}

Tensors History::inputs_at(const Graph& graph, int64_t position) const {
    Tensors inputs = tokens_.at(position);
    for (const auto& [input, output, axis] : decoder_->states) {
        const Value& past = port_named(graph, graph.inputs, input);
        Shape unused = past.shape;
        unused[*axis] -= position;
        const Tensor padding = Tensor::zeros(past.type, unused);
        std::vector parts = {&padding};
        for (const Tensors& row : std::span(rows_).first(position))
            parts.push_back(&row.at(input));
        inputs[input] = evaluate({.op = Concat{*axis}}, parts);
    }

    const Value& mask = port_named(graph, graph.inputs, decoder_->mask);
    const int64_t length = mask.shape[1];
    std::vector<int64_t> visible(element_count(mask.shape));
    for (int64_t i = 0; i < std::ssize(visible); ++i)
        visible[i] = i % length >= length - 1 - position;
    inputs[decoder_->mask] = Tensor::of_integers(mask.shape, visible).cast(mask.type);

    if (!decoder_->positions.empty()) {
        const Value& positions = port_named(graph, graph.inputs, decoder_->positions);
        Tensor& filled = inputs[decoder_->positions];
        filled = Tensor::zeros(positions.type, positions.shape);
        std::ranges::fill(filled.integers, position);
    }
    return inputs;
}

} // namespace ane::decode
