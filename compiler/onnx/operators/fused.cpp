// SPDX-License-Identifier: MIT
// The other fused operators that ONNX Runtime's optimizers write.
#include "compiler/onnx/operators/operators.hpp"

#include <algorithm>

namespace ane::importer::operators {
namespace {

using enum Binary::Kind;

ValueId plus_optional(Conversion& node, ValueId x, size_t index) {
    if (!node.has_input(index))
        return x;
    check_broadcasts_to(node.shape(node.input(index)), node.shape(x));
    return node.apply(Add, x, node.input(index));
}

ValueId activated(Conversion& node, ValueId x, Parameters parameters) {
    const auto name = node.get<std::string>("activation", "");
    return name.empty() ? x : activation_named(node, name, x, parameters);
}

ValueId matrix_operand(Conversion& node, size_t index, std::string_view swaps,
                       std::string_view batch_swaps) {
    const ValueId x = node.input(index);
    Integers order = sequence(0, node.rank(x));
    if (node.flag(batch_swaps) && order.size() > 2)
        std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
    if (node.flag(swaps) && order.size() > 1)
        std::iter_swap(order.end() - 2, order.end() - 1);
    return node.transpose(x, order);
}

Normalized normalize_rows(Conversion& node, ValueId x, bool centres) {
    return normalize(node, x, {resolve_axis(-1, node.rank(x))}, node.get<float>("epsilon", 1e-12F),
                     centres);
}

} // namespace

ValueId bias_gelu(Conversion& node, Unary::Kind kind) {
    return node.apply(kind, plus_optional(node, node.input(0), 1));
}

ValueId fused_matmul(Conversion& node) {
    const ValueId a = matrix_operand(node, 0, "transA", "transBatchA");
    const ValueId b = matrix_operand(node, 1, "transB", "transBatchB");
    const auto alpha = node.get<float>("alpha", 1);
    return node.known(b) ? multiply(node, a, node.scale(b, alpha))
                         : multiply(node, node.scale(a, alpha), b);
}

ValueId fused_conv(Conversion& node) {
    const auto given = node.get<std::vector<float>>("activation_params", {});
    const std::span<const float> all = given;
    return activated(node, plus_optional(node, conv(node), 3),
                     {all, all.subspan(all.empty() ? 0 : 1)});
}

ValueId fused_gemm(Conversion& node) {
    const auto one = [&](std::string_view name) {
        const auto* value = node.find<float>(name);
        return std::span(value, value ? 1 : 0);
    };
    const auto beta = one("activation_beta");
    const auto gamma = one("activation_gamma");
    return activated(node, gemm(node), {one("activation_alpha"), gamma.empty() ? beta : gamma});
}

ValueId skip_normalization(Conversion& node, bool centres) {
    node.input(1);
    const ValueId sum = plus_optional(node, plus_optional(node, node.input(0), centres ? 4 : 3), 1);
    const auto [y, mean, deviation] = normalize_rows(node, sum, centres);
    node.set_output(1, node.expand(mean, node.shape(deviation)));
    if (node.wants_output(2))
        node.set_output(2, node.apply(Unary::Kind::Reciprocal, deviation));
    node.set_output(3, sum);
    return affine(node, y, node.input(2), centres ? node.optional_input(3) : std::nullopt);
}

ValueId embed_normalization(Conversion& node) {
    const Shape shape = node.shape(node.input(0), 2, "input_ids");
    // It only guides shape inference.
    node.irrelevant("mask_index_type");
    const ValueId sum = node.exactly([&] {
        const ValueId words = node.gather(node.input(2), 0, node.input(0));
        const ValueId positions = node.has_input(8) ? node.input(8) : node.iota(shape[1]);
        const ValueId both = node.apply(Add, words, node.gather(node.input(3), 0, positions));
        return node.has_input(1)
                   ? node.apply(Add, both, node.gather(node.input(4), 0, node.input(1)))
                   : both;
    });
    const ValueId mask = node.has_input(7) ? node.reshape(node.input(7), shape)
                                           : node.expand(node.integer(0), shape);
    const ValueId ones =
        node.cast(node.apply(Equal, mask, node.number(1, mask)), ElementType::Int32);
    node.set_output(1, node.reshape(node.reduce(Reduce::Kind::Sum, ones, {1}), {shape[0]}));
    node.set_output(2, sum);
    return affine(node, normalize_rows(node, sum, true).value, node.input(5), node.input(6));
}

} // namespace ane::importer::operators
