// SPDX-License-Identifier: MIT
// The form of every task in the programs of Apple's compiler that this project is tested against.
// A test compares the list with those programs, in both directions.
#pragma once

#include <array>
#include <string_view>

namespace ane::target {

inline constexpr auto apple_forms = std::to_array<std::string_view>({
    "binary add",
    "binary add, negated",
    "binary add, negated, scale",
    "binary add, negated, scale, transposed",
    "binary add, relu",
    "binary add, relu on source 2",
    "binary max",
    "binary min",
    "binary multiply",
    "binary square, negated, reduced by sum, rsqrt",
    "channel maximum",
    "convolution 1x1, computed weights",
    "convolution 1x1, dense",
    "convolution 1x1, dense, bias",
    "convolution 1x1, dense, bias, relu, transposed",
    "convolution 1x1, dense, bias, transposed",
    "convolution 1x1, dense, relu",
    "convolution 1x1, dense, table, transposed",
    "convolution 1x1, dense, transposed",
    "convolution 1x1, stride 2x2, sparse, bias",
    "convolution 1x1, unit weights, bias, table",
    "convolution 1x1, unit weights, table",
    "convolution 1x2, mask",
    "convolution 1x9, stride 1x2, upsample 1x2, dense, bias",
    "convolution 3x3, dense",
    "convolution 3x3, dense, bias",
    "convolution 3x3, stride 2x2, sparse",
    "convolution 3x3, stride 2x2, sparse, bias",
    "convolution 9x9, stride 1x2, upsample 1x2, sparse",
    "copy",
    "copy, relu",
    "copy, scale, table",
    "copy, table",
    "copy, table, transposed",
    "copy, transposed",
    "gain and offset add, negated",
    "unary add",
    "unary add, abs",
    "unary add, bias",
    "unary add, reduced by max",
    "unary add, reduced by sum",
    "unary add, reduced by sum, reciprocal",
    "unary add, reduced by sum, transposed",
    "unary add, scale",
    "unary square, reduced by sum, rsqrt, transposed",
});

} // namespace ane::target
