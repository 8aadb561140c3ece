// SPDX-License-Identifier: MIT
#include "compiler/decode/padding.hpp"

#include "compiler/support/error.hpp"

#include <algorithm>
#include <cmath>

namespace ane::decode {
namespace {

using graph::Tensor;

constexpr int64_t tokens = 3;
/// Relative. Sums in fp32 that gain only zeros differ by far less.
constexpr double tolerance = 1e-4;

/// Integers may be indices into small tables, so they are 0 or 1.
Tensors made_up_token(const Decoder& decoder, const graph::Graph& graph, int64_t position) {
    Tensors token;
    for (const graph::Port& input : token_inputs(decoder, graph)) {
        Tensor tensor = Tensor::zeros(graph[input.value].type, graph[input.value].shape);
        const bool is_first = token.empty();
        std::ranges::fill(tensor.integers,
                          decoder.is_per_token(input.name) ? is_first && position % 2 == 0 : 1);
        for (int64_t i = 0; i < std::ssize(tensor.floats); ++i)
            tensor.floats[i] = std::sin(static_cast<float>(i * (position + 1)));
        token[input.name] = std::move(tensor);
    }
    return token;
}

bool agree(const Tensor& got, const Tensor& expected) {
    double error = 0;
    double size = 0;
    for (size_t i = 0; i < got.floats.size(); ++i) {
        if (!std::isfinite(expected.floats[i]))
            continue;
        error += std::pow(got.floats[i] - expected.floats[i], 2);
        size += std::pow(expected.floats[i], 2);
    }
    return error <= tolerance * tolerance * size && got.integers == expected.integers;
}

} // namespace

PaddingCheck::PaddingCheck(const Decoder& decoder) : before_last_(decoder) {
    const graph::Graph graph = decoder.import(tokens);
    for (int64_t position = 0; position < tokens - 1; ++position)
        before_last_.feed(graph, made_up_token(decoder, graph, position));
    last_ = made_up_token(decoder, graph, tokens - 1);
    expected_ = History(before_last_).feed(graph, last_);
}

void PaddingCheck::verify(const graph::Graph& padded) const {
    const Tensors outputs = History(before_last_).feed(padded, last_);
    for (const graph::Port& output : padded.outputs) {
        const Tensor& got = outputs.at(output.name);
        if (got.shape != expected_.at(output.name).shape)
            throw InputError("the shape of output '{}' depends on the length, but it is not "
                             "state; name it in --state, or export the model without it",
                             output.name);
        if (!agree(got, expected_.at(output.name)))
            throw InputError("output '{}' changes when the cache is padded on the left and the "
                             "mask hides the padding, so the model cannot run in buckets; if it "
                             "takes positions from the past's length, export it with a "
                             "'position_ids' input",
                             output.name);
    }
}

} // namespace ane::decode
