// SPDX-License-Identifier: MIT
// The names of the core operations and their variants. Program files store them, so a name never
// changes. Each list is in the order of its type's declaration.
#pragma once

#include "compiler/graph/operation.hpp"

namespace ane::graph {

inline constexpr std::array<std::string_view, std::variant_size_v<Operation>> operation_names = {
    "conv",        "pool",       "matmul",      "binary",    "unary",         "reduce",
    "arg_extreme", "softmax",    "concat",      "slice",     "transpose",     "reshape",
    "expand",      "pad",        "gather",      "cast",      "where",         "scatter",
    "arg_sort",    "cumulative", "grid_sample", "roi_align", "suppress_boxes"};

template <typename Enum>
struct Names;

template <>
struct Names<Pool::Kind> {
    static constexpr auto all = std::to_array<std::string_view>({"max", "average"});
};

template <>
struct Names<Binary::Kind> {
    static constexpr auto all = std::to_array<std::string_view>(
        {"add", "sub", "mul", "div", "max", "min", "pow", "mod", "equal", "less", "less_or_equal",
         "bit_and", "bit_or", "bit_xor", "shift_left", "shift_right"});
};

template <>
struct Names<Unary::Kind> {
    static constexpr auto all = std::to_array<std::string_view>(
        {"relu",       "clip",     "leaky_relu", "hard_sigmoid", "sigmoid",  "tanh",       "exp",
         "reciprocal", "sqrt",     "abs",        "log",          "erf",      "floor",      "ceil",
         "round",      "sign",     "sin",        "cos",          "rsqrt",    "silu",       "gelu",
         "normal_cdf", "softplus", "mish",       "elu",          "softsign", "hard_swish", "tan",
         "asin",       "acos",     "atan",       "sinh",         "cosh",     "asinh",      "acosh",
         "atanh",      "gelu_tanh"});
};

template <>
struct Names<Reduce::Kind> {
    static constexpr auto all =
        std::to_array<std::string_view>({"sum", "mean", "max", "min", "product", "mean_square"});
};

template <>
struct Names<Pad::Mode> {
    static constexpr auto all =
        std::to_array<std::string_view>({"constant", "reflect", "edge", "wrap"});
};

template <>
struct Names<Scatter::Kind> {
    static constexpr auto all =
        std::to_array<std::string_view>({"replace", "add", "mul", "max", "min"});
};

template <>
struct Names<Cumulative::Kind> {
    static constexpr auto all = std::to_array<std::string_view>({"sum", "product"});
};

template <>
struct Names<GridSample::Mode> {
    static constexpr auto all = std::to_array<std::string_view>({"linear", "nearest", "cubic"});
};

template <>
struct Names<GridSample::Padding> {
    static constexpr auto all = std::to_array<std::string_view>({"zeros", "border", "reflection"});
};

/// The name of a Kind or a Mode.
template <typename Enum>
requires std::is_enum_v<Enum>
constexpr std::string_view name_of(Enum value) {
    return Names<Enum>::all.at(static_cast<size_t>(value));
}

/// The Kind or Mode of this name.
template <typename Enum>
constexpr std::optional<Enum> named(std::string_view name) {
    for (size_t i = 0; i < Names<Enum>::all.size(); ++i)
        if (Names<Enum>::all[i] == name)
            return static_cast<Enum>(i);
    return std::nullopt;
}

inline std::string_view name_of(const Operation& op) {
    return operation_names.at(op.index());
}

/// The operation of this name, with default attributes.
template <size_t Index = 0>
std::optional<Operation> operation_named(std::string_view name) {
    if constexpr (Index == operation_names.size())
        return std::nullopt;
    else if (operation_names[Index] == name)
        return Operation(std::in_place_index<Index>);
    else
        return operation_named<Index + 1>(name);
}

} // namespace ane::graph
