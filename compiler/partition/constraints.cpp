// SPDX-License-Identifier: MIT
#include "compiler/partition/constraints.hpp"

#include "compiler/graph/summary.hpp"
#include "compiler/rewrite/patterns.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/half.hpp"
#include "compiler/target/limits.hpp"

#include <algorithm>
#include <cmath>

namespace ane::partition {
namespace {

using namespace graph;
using namespace rewrite;

/// Each is a task, at least.
constexpr int64_t most_pieces = 1024;
constexpr int64_t most_blocks = 4096;

template <typename Predicate>
bool for_all_tensors(const Graph& graph, const Node& node, Predicate holds) {
    return holds(graph[node.output]) &&
           std::ranges::all_of(node.inputs, [&](ValueId id) { return holds(graph[id]); });
}

bool has_engine_form(const Graph& /*graph*/, const Node& node) {
    if (const auto* binary = as<Binary>(node)) {
        using enum Binary::Kind;
        return is_comparison(node) || is_one_of(binary->kind, {Add, Sub, Mul, Div, Max, Min, Pow});
    }
    if (const auto* unary = as<Unary>(node)) {
        using enum Unary::Kind;
        return is_one_of(unary->kind,
                         {Relu,     Clip, LeakyRelu, HardSigmoid, Sigmoid,   Tanh, Exp,  Reciprocal,
                          Sqrt,     Abs,  Erf,       Log,         Sign,      Silu, Gelu, GeluTanh,
                          Softplus, Mish, Elu,       Softsign,    HardSwish, Sinh, Cosh});
    }
    if (const auto* reduce = as<Reduce>(node)) {
        using enum Reduce::Kind;
        return is_one_of(reduce->kind, {Sum, Mean, Max, Min});
    }
    return only_moves_data(node) || is_any<Conv, Pool, MatMul, Softmax, Where>(node);
}

bool has_constant_indices(const Graph& graph, const Node& node) {
    return !as<Gather>(node) || graph[node.inputs[1]].constant;
}

/// Truth values and bytes become fp16 exactly, when they are written to the device.
bool is_floating_point(const Graph& graph, const Node& node) {
    const auto is_real = [](const Value& value) { return is_float(value.type); };
    const auto is_small = [&](const Value& value) {
        return is_real(value) || element_bytes(value.type) == 1;
    };
    if (only_moves_data(node))
        return is_small(graph[node.inputs[0]]) && (!as<Cast>(node) || is_real(graph[node.output]));
    const bool is_logic = is_comparison(node) || as<Where>(node) ||
                          is_binary(node, Binary::Kind::Min) || is_binary(node, Binary::Kind::Max);
    return for_all_tensors(graph, node, [&](const Value& value) {
        return is_real(value) || (is_logic && value.type == ElementType::Bool);
    });
}

bool tolerates_rounding(const Graph& /*graph*/, const Node& node) {
    return !node.origin.exact;
}

bool has_constant_exponent_or_base(const Graph& graph, const Node& node) {
    if (!is_binary(node, Binary::Kind::Pow))
        return true;
    if (const auto& base = graph[node.inputs[0]].constant)
        return std::ranges::all_of(base->floats, [](float x) { return x > 0 && std::isfinite(x); });
    const auto& exponent = graph[node.inputs[1]].constant;
    return exponent && std::ranges::all_of(exponent->floats, [&](float x) {
               return x == exponent->floats[0] && std::abs(x) <= 16;
           });
}

bool has_no_empty_tensor(const Graph& graph, const Node& node) {
    return for_all_tensors(graph, node,
                           [](const Value& value) { return element_count(value.shape) > 0; });
}

int64_t blocks_of(int64_t rows, int64_t terms) {
    return ceil_div(rows, ANE_CORE_COUNT * target::max_kernel_interleave) *
           ceil_div(terms, target::max_pointwise_inputs);
}

bool has_small_computed_kernel(const Graph& graph, const Node& node) {
    if (!as<Conv>(node) || graph[node.inputs[1]].constant)
        return true;
    const Shape& kernel = graph[node.inputs[1]].shape;
    const int64_t groups = as<Conv>(node)->groups;
    const int64_t images = graph[node.output].shape[0];
    return kernel[row_axis] + kernel[column_axis] <= most_pieces &&
           images * groups * blocks_of(kernel[0] / groups, element_count(kernel) / kernel[0]) <=
               most_blocks;
}

/// Keeps such products from using up the tasks of a job.
bool has_few_passes(const Graph& graph, const Node& node) {
    const auto is_matrix = [&](ValueId id) { return is_single_matrix(graph[id].constant.get()); };
    if (!as<MatMul>(node) || is_matrix(node.inputs[0]) || is_matrix(node.inputs[1]))
        return true;
    const Shape& shape = graph[node.output].shape;
    const Shape& right = graph[node.inputs[1]].shape;
    const int64_t rows = element_count(shape) / shape.back();
    // Matrices that share their right side are stacked.
    const int64_t height =
        element_count({right.begin(), right.end() - 2}) == 1 ? rows : shape.end()[-2];
    return rows / height * blocks_of(height, graph[node.inputs[0]].shape.back()) <= most_blocks;
}

/// DMA only steps forwards, and by a fixed amount, so anything else is put together from pieces.
bool has_few_pieces(const Graph& graph, const Node& node) {
    const Shape& source = graph[node.inputs[0]].shape;
    int64_t pieces = 0;
    if (const auto* gather = as<Gather>(node)) {
        const std::span<const int64_t> indices = graph[node.inputs[1]].constant->integers;
        const int64_t length = source[gather->axis];
        if (std::ranges::any_of(indices, [&](int64_t at) { return at < -length || at >= length; }))
            return false;
        pieces = std::ssize(runs_of(indices, length));
    }
    for (size_t axis = 0; axis < source.size(); ++axis) {
        if (const auto* slice = as<Slice>(node); slice && slice->steps[axis] < 0)
            pieces += slice->sizes[axis];
        if (const auto* pad = as<Pad>(node); pad && pad->mode != Pad::Mode::Constant)
            pieces += pad->before[axis] + pad->after[axis];
    }
    return pieces <= most_pieces;
}

bool survives_as_half(float value) {
    return std::abs(value) <= half_max || std::isinf(value);
}

bool has_half_constants(const Graph& graph, const Node& node) {
    if (const auto* pad = as<Pad>(node); pad && !survives_as_half(pad->value))
        return false;
    if (const auto* unary = as<Unary>(node); unary && unary->kind != Unary::Kind::Clip)
        return survives_as_half(unary->alpha) && survives_as_half(unary->beta);
    if (is_binary(node, Binary::Kind::Div))
        if (const auto& divisor = graph[node.inputs[1]].constant)
            return std::ranges::all_of(divisor->floats,
                                       [](float x) { return survives_as_half(1 / x); });
    // A bound that nothing can reach may as well be infinite.
    const auto is_harmless = [&](float x) {
        return survives_as_half(x) || (x > 0 && is_binary(node, Binary::Kind::Min)) ||
               (x < 0 && is_binary(node, Binary::Kind::Max));
    };
    return for_all_tensors(graph, node, [&](const Value& value) {
        return !value.constant || value.constant->floats.summary().finite_as_half() ||
               std::ranges::all_of(value.constant->floats, is_harmless);
    });
}

// Each check may rely on those before it.
constexpr std::array constraints = {
    Constraint{"the compiler has no engine form for this operation", has_engine_form},
    Constraint{"the engine has no computed addresses, so indices must be constant",
               has_constant_indices},
    Constraint{"the engine computes only in floating point", is_floating_point},
    Constraint{"its result must be exact, or its size is known only at run time",
               tolerates_rounding},
    Constraint{"the engine cannot hold an empty tensor", has_no_empty_tensor},
    Constraint{"a power needs one constant exponent of at most 16, or a positive constant base",
               has_constant_exponent_or_base},
    Constraint{"a product of two computed tensors may have at most 4,096 blocks, each of 64 rows "
               "by 4,096 terms",
               has_few_passes},
    Constraint{"a convolution by computed weights has the limits of that product",
               has_small_computed_kernel},
    Constraint{"gathering, reversing or mirroring may take at most 1,024 pieces", has_few_pieces},
    Constraint{"a constant is NaN or beyond fp16's range of 65504", has_half_constants},
};

} // namespace

std::span<const Constraint> engine_constraints() {
    return constraints;
}

} // namespace ane::partition
