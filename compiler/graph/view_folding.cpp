// SPDX-License-Identifier: MIT
#include "compiler/graph/view_folding.hpp"

#include "compiler/graph/float_view.hpp"
#include "compiler/graph/host/elements.hpp"

namespace ane::graph {
namespace {

using Folded = std::optional<FloatArray>;

/// Every read repeats each multiplication.
constexpr size_t most_factors = 4;

/// An order that swaps the leading axes with the others transposes a matrix.
Folded transposed(const Tensor& source, const Transpose& op) {
    const int64_t rank = std::ssize(op.order);
    for (int64_t axis = 0; axis < rank; ++axis)
        if (op.order[axis] != (op.order[0] + axis) % rank)
            return std::nullopt;
    if (op.order[0] == 0)
        return source.floats;
    const auto matrix =
        source.floats.view()->reshaped(host::around(source.shape, op.order[0]).outer);
    return matrix ? Folded(source.floats.rearranged(matrix->transposed())) : std::nullopt;
}

Folded sliced(const Tensor& source, const Slice& op) {
    std::vector<int64_t> cut;
    for (int64_t axis = 0; axis < std::ssize(op.sizes); ++axis)
        if (op.sizes[axis] != source.shape[axis] || op.steps[axis] != 1)
            cut.push_back(axis);
    // A small part is copied, so that it does not keep the whole alive.
    if (cut.size() != 1 || op.steps[cut[0]] != 1 ||
        element_count(op.sizes) < int64_t{least_viewed_elements})
        return std::nullopt;
    const auto [outer, length, inner] = host::around(source.shape, cut[0]);
    const int64_t start = op.starts[cut[0]];
    const int64_t size = op.sizes[cut[0]];
    const auto matrix = source.floats.view()->reshaped(outer == 1 ? length : outer);
    if (!matrix)
        return std::nullopt;
    return FloatArray(outer == 1 ? matrix->block(start, size, 0, inner)
                                 : matrix->block(0, outer, start * inner, size * inner));
}

/// By one number, or by a vector along the first or the last axis.
Folded multiplied(const Tensor& source, const Tensor& factor) {
    const FloatView& view = *source.floats.view();
    const int64_t count = std::ssize(factor.floats);
    if (view.factors.size() == most_factors)
        return std::nullopt;
    if (count == 1)
        return FloatArray(view.scaled(factor.floats, {}));
    const bool by_row = factor.shape.size() == source.shape.size() && factor.shape[0] == count &&
                        source.shape[0] == count;
    const bool by_column = factor.shape.back() == count && source.shape.back() == count;
    const auto matrix = by_row      ? view.reshaped(count)
                        : by_column ? view.reshaped(view.size() / count)
                                    : std::nullopt;
    if (!matrix)
        return std::nullopt;
    return FloatArray(matrix->scaled(factor.floats, {.row = by_row, .column = !by_row}));
}

} // namespace

Folded fold_as_view(const Node& node, std::span<const Tensor* const> inputs) {
    if (node.activation || inputs.empty() || !inputs[0]->floats.view())
        return std::nullopt;
    if (std::holds_alternative<Reshape>(node.op))
        return inputs[0]->floats;
    if (const auto* op = std::get_if<Transpose>(&node.op))
        return transposed(*inputs[0], *op);
    if (const auto* op = std::get_if<Slice>(&node.op))
        return sliced(*inputs[0], *op);
    if (const auto* op = std::get_if<Binary>(&node.op); op && op->kind == Binary::Kind::Mul)
        return multiplied(*inputs[0], *inputs[1]);
    return std::nullopt;
}

} // namespace ane::graph
