// SPDX-License-Identifier: MIT
// Small questions that several phases ask about nodes, shapes and constants.
#pragma once

#include "compiler/graph/graph.hpp"

#include <algorithm>

namespace ane::rewrite {

/// The axes of an NCHW tensor.
constexpr int64_t channel_axis = 1;
constexpr int64_t row_axis = 2;
constexpr int64_t column_axis = 3;

template <typename Op>
const Op* as(const graph::Node& node) {
    return std::get_if<Op>(&node.op);
}

template <typename Op>
const Op* as(const std::optional<graph::Node>& node) {
    return node ? as<Op>(*node) : nullptr;
}

template <typename... Ops>
bool is_any(const graph::Node& node) {
    return (std::holds_alternative<Ops>(node.op) || ...);
}

template <typename Kind>
bool is_one_of(Kind kind, std::initializer_list<Kind> kinds) {
    return std::ranges::find(kinds, kind) != kinds.end();
}

inline bool is_binary(const graph::Node& node, graph::Binary::Kind kind) {
    const auto* binary = as<graph::Binary>(node);
    return binary && binary->kind == kind;
}

inline bool only_moves_data(const graph::Node& node) {
    using namespace graph;
    return is_any<Concat, Slice, Transpose, Reshape, Expand, Pad, Gather, Cast>(node);
}

inline bool is_comparison(const graph::Node& node) {
    using enum graph::Binary::Kind;
    const auto* binary = as<graph::Binary>(node);
    return binary && is_one_of(binary->kind, {Equal, Less, LessOrEqual});
}

inline bool is_nan_test(const graph::Node& node) {
    return is_binary(node, graph::Binary::Kind::Equal) && node.inputs[0] == node.inputs[1];
}

inline bool is_mean_square(const graph::Node& node) {
    const auto* reduce = as<graph::Reduce>(node);
    return reduce && reduce->kind == graph::Reduce::Kind::MeanSquare;
}

inline bool is_unary(const std::optional<graph::Node>& node, graph::Unary::Kind kind) {
    const auto* unary = as<graph::Unary>(node);
    return unary && unary->kind == kind;
}

/// The axis of `to` that a reshape makes of `axis` of `from`, if it keeps that axis whole.
std::optional<int64_t> axis_after_reshape(const graph::Shape& from, int64_t axis,
                                          const graph::Shape& to);

/// The constant's value at each position along `axis` of `shape`, if it broadcasts to that shape
/// and varies along no other axis.
std::optional<std::vector<float>> values_along(const graph::Tensor& constant,
                                               const graph::Shape& shape, int64_t axis);

/// The shape of this rank that has `size` elements along `axis` and 1 elsewhere.
graph::Shape vector_shape(size_t rank, int64_t axis, int64_t size);

/// `count` positions along an axis, `step` apart.
struct Run {
    int64_t start = 0;
    int64_t count = 1;
    int64_t step = 1;
};

/// Cuts indices into an axis of `length`, which may count from its end, into ascending runs.
std::vector<Run> runs_of(std::span<const int64_t> indices, int64_t length);

/// The order that exchanges the last two axes.
std::vector<int64_t> last_axes_swapped(size_t rank);

/// Null is not. Leading axes of size 1 are allowed.
bool is_single_matrix(const graph::Tensor* constant);

inline bool is_depthwise(const graph::Conv& conv, const graph::Shape& kernel) {
    return conv.groups > 1 && conv.groups == kernel[0] && kernel[1] == 1;
}

/// Infinities and NaNs are left out.
float largest_magnitude(std::span<const float> values);

/// How far a window reaches, from its first tap to its last.
inline int64_t reach(int64_t taps, const graph::Sweep& sweep) {
    return (taps - 1) * sweep.dilation + 1;
}

} // namespace ane::rewrite
