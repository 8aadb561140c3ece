// SPDX-License-Identifier: MIT
#include "compiler/partition/constraints.hpp"

#include "compiler/rewrite/patterns.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/half.hpp"
#include "compiler/target/limits.hpp"

#include <algorithm>
#include <cmath>

namespace ane::partition {
namespace {

using namespace graph;
using rewrite::as;

template <typename Kind>
bool is_one_of(Kind kind, std::initializer_list<Kind> kinds) {
    return std::ranges::find(kinds, kind) != kinds.end();
}

template <typename Predicate>
bool for_all_tensors(const Graph& graph, const Node& node, Predicate holds) {
    return holds(graph[node.output]) &&
           std::ranges::all_of(node.inputs, [&](ValueId id) { return holds(graph[id]); });
}

bool has_engine_form(const Graph& /*graph*/, const Node& node) {
    if (const auto* binary = as<Binary>(node)) {
        using enum Binary::Kind;
        return is_one_of(binary->kind, {Add, Sub, Mul, Div, Max, Min});
    }
    if (const auto* unary = as<Unary>(node)) {
        using enum Unary::Kind;
        return is_one_of(unary->kind, {Relu, Clip, LeakyRelu, HardSigmoid, Sigmoid, Tanh, Exp,
                                       Reciprocal, Sqrt, Abs, Erf});
    }
    if (const auto* reduce = as<Reduce>(node))
        return is_one_of(reduce->kind, {Reduce::Kind::Sum, Reduce::Kind::Mean, Reduce::Kind::Max});
    if (const auto* pad = as<Pad>(node))
        return pad->mode == Pad::Mode::Constant;
    return rewrite::is_any<Conv, Pool, MatMul, Softmax, Concat, Slice, Transpose, Reshape, Cast>(
        node);
}

bool is_floating_point(const Graph& graph, const Node& node) {
    // Bytes become fp16 exactly, when they are written to the device.
    if (as<Cast>(node) && element_bytes(graph[node.inputs[0]].type) == 1)
        return is_float(graph[node.output].type);
    return for_all_tensors(graph, node, [](const Value& value) { return is_float(value.type); });
}

bool has_no_empty_tensor(const Graph& graph, const Node& node) {
    return for_all_tensors(graph, node,
                           [](const Value& value) { return element_count(value.shape) > 0; });
}

bool has_constant_kernel(const Graph& graph, const Node& node) {
    return !as<Conv>(node) || std::all_of(node.inputs.begin() + 1, node.inputs.end(),
                                          [&](ValueId id) { return bool(graph[id].constant); });
}

/// Keeps such products from using up the tasks of a job.
bool has_few_passes(const Graph& graph, const Node& node) {
    const auto is_matrix = [&](ValueId id) {
        return rewrite::is_single_matrix(graph[id].constant.get());
    };
    if (!as<MatMul>(node) || is_matrix(node.inputs[0]) || is_matrix(node.inputs[1]))
        return true;
    const Shape& shape = graph[node.output].shape;
    const Shape& right = graph[node.inputs[1]].shape;
    const int64_t rows = element_count(shape) / std::max<int64_t>(shape.back(), 1);
    // Matrices that share their right side are stacked.
    const int64_t height =
        element_count({right.begin(), right.end() - 2}) == 1 ? rows : shape.end()[-2];
    const int64_t blocks = rows / std::max<int64_t>(height, 1) *
                           ceil_div(height, ANE_CORE_COUNT * target::max_kernel_interleave);
    const int64_t parts =
        ceil_div(graph[node.inputs[0]].shape.back(), target::max_pointwise_inputs);
    return blocks * parts <= 4096;
}

bool slices_forwards(const Graph& /*graph*/, const Node& node) {
    const auto* slice = as<Slice>(node);
    return !slice || std::ranges::all_of(slice->steps, [](int64_t step) { return step > 0; });
}

bool survives_as_half(float value) {
    return std::abs(value) <= half_max || std::isinf(value);
}

bool has_half_constants(const Graph& graph, const Node& node) {
    if (const auto* pad = as<Pad>(node); pad && !survives_as_half(pad->value))
        return false;
    if (const auto* unary = as<Unary>(node); unary && unary->kind != Unary::Kind::Clip)
        return survives_as_half(unary->alpha) && survives_as_half(unary->beta);
    if (rewrite::is_binary(node, Binary::Kind::Div))
        if (const auto& divisor = graph[node.inputs[1]].constant)
            return std::ranges::all_of(divisor->floats,
                                       [](float x) { return survives_as_half(1 / x); });
    return for_all_tensors(graph, node, [](const Value& value) {
        return !value.constant || std::ranges::all_of(value.constant->floats, survives_as_half);
    });
}

constexpr std::array constraints = {
    Constraint{"the compiler has no engine form for this operation", has_engine_form},
    Constraint{"the engine computes only in floating point", is_floating_point},
    Constraint{"the engine cannot hold an empty tensor", has_no_empty_tensor},
    Constraint{"a convolution's weights and bias must be constant", has_constant_kernel},
    Constraint{"a product of two computed tensors may have at most 4,096 blocks, each of 64 rows "
               "by 4,096 terms",
               has_few_passes},
    Constraint{"the engine cannot step backwards through a tensor", slices_forwards},
    Constraint{"a constant is NaN or beyond fp16's range of 65504", has_half_constants},
};

} // namespace

std::span<const Constraint> engine_constraints() {
    return constraints;
}

} // namespace ane::partition
