// SPDX-License-Identifier: MIT
// The core operations. Each has one result. Axes are never negative, and pairs are {rows, columns}.
// The float types all compute alike, so they may be mixed; Float32 yields to the others.
#pragma once

#include "compiler/graph/tensor.hpp"

#include <array>
#include <variant>

namespace ane::graph {

/// How a window slides along one spatial axis.
struct Sweep {
    int64_t stride = 1;
    int64_t dilation = 1;
    int64_t pad_before = 0;
    int64_t pad_after = 0;
};

/// x[N,C,H,W], w[Cout,C/groups,Kh,Kw] and optionally b[Cout]: conv(x, w) * scale + b.
struct Conv {
    std::array<Sweep, 2> sweep;
    int64_t groups = 1;
    float scale = 1;
};

/// x[N,C,H,W].
struct Pool {
    enum class Kind { Max, Average };
    Kind kind = Kind::Max;
    std::array<int64_t, 2> window = {1, 1};
    std::array<Sweep, 2> sweep;
    /// Room past `pad_after` for a last, partial window. It never counts towards an average.
    std::array<int64_t, 2> overhang = {0, 0};
    bool padding_counts = false;
};

/// a[...,M,K], b[...,K,N] and optionally a bias[N]. Leading axes broadcast.
struct MatMul {};

/// Two tensors of one type, which broadcast as in NumPy. Comparisons give Bool. Integer Div rounds
/// towards zero, and Mod takes the sign of the dividend. The kinds from BitAnd on take integers.
struct Binary {
    enum class Kind {
        Add,
        Sub,
        Mul,
        Div,
        Max,
        Min,
        Pow,
        Mod,
        Equal,
        Less,
        LessOrEqual,
        BitAnd,
        BitOr,
        BitXor,
        ShiftLeft,
        ShiftRight,
    };
    Kind kind = Kind::Add;
};

/// A function of one input. Only Relu, Abs and Sign take integers.
struct Unary {
    enum class Kind {
        Relu,
        Clip,        ///< min(max(x, alpha), beta)
        LeakyRelu,   ///< x < 0 ? alpha * x : x
        HardSigmoid, ///< alpha * x + beta, clipped to 0..1
        Sigmoid,
        Tanh,
        Exp,
        Reciprocal,
        Sqrt,
        Abs,
        Log,
        Erf,
        Floor,
        Ceil,
        Round,
        Sign,
        Sin,
        Cos,
        Rsqrt, ///< 1 / sqrt(x + alpha)
        Silu,
        Gelu,
        NormalCdf,
        Softplus,
        Mish,
        Elu, ///< x < 0 ? alpha * (exp(beta * x) - 1) : x
        Softsign,
        HardSwish,
        Tan,
        Asin,
        Acos,
        Atan,
        Sinh,
        Cosh,
        Asinh,
        Acosh,
        Atanh,
        GeluTanh, ///< The approximation of Gelu by a tanh.
    };
    Kind kind = Kind::Relu;
    float alpha = 0;
    float beta = 0;

    bool operator==(const Unary&) const = default;
};

/// The reduced axes, which ascend, stay as length 1.
struct Reduce {
    enum class Kind { Sum, Mean, Max, Min, Product, MeanSquare };
    Kind kind = Kind::Sum;
    std::vector<int64_t> axes;
};

/// The Int64 position of the extreme along an axis, which stays as length 1.
struct ArgExtreme {
    int64_t axis = 0;
    bool largest = true;
    bool last_of_equals = false;
};

struct Softmax {
    int64_t axis = 0;
};

struct Concat {
    int64_t axis = 0;
};

/// Along each axis: `sizes` elements, from `starts`, `steps` apart.
struct Slice {
    std::vector<int64_t> starts;
    std::vector<int64_t> steps;
    Shape sizes;
};

/// Axis i of the result is axis `order[i]` of the input.
struct Transpose {
    std::vector<int64_t> order;
};

struct Reshape {
    Shape shape;
};

struct Expand {
    Shape shape;
};

/// Amounts are per axis and not negative.
struct Pad {
    enum class Mode { Constant, Reflect, Edge, Wrap };
    std::vector<int64_t> before;
    std::vector<int64_t> after;
    Mode mode = Mode::Constant;
    float value = 0;
};

/// Data, and integer indices into one of its axes.
struct Gather {
    int64_t axis = 0;
};

struct Cast {
    ElementType type = ElementType::Float32;
};

/// A condition and two choices, which broadcast.
struct Where {};

/// Data, indices as for Gather, and updates of the shape that Gather gives: the data with the
/// updates merged in, in order.
struct Scatter {
    enum class Kind { Replace, Add, Mul, Max, Min };
    Kind kind = Kind::Replace;
    int64_t axis = 0;
};

/// The Int64 positions of the `count` extremes along an axis, in order. Equals keep their order.
struct ArgSort {
    int64_t axis = 0;
    int64_t count = 0;
    bool largest = true;
};

/// Running totals along an axis, each with its own element.
struct Cumulative {
    enum class Kind { Sum, Product };
    Kind kind = Kind::Sum;
    int64_t axis = 0;
};

/// x[N,C,...] read at grid[N,...,axes], whose coordinates span -1..1 and start with the last axis.
struct GridSample {
    enum class Mode { Linear, Nearest, Cubic };
    enum class Padding { Zeros, Border, Reflection };
    Mode mode = Mode::Linear;
    Padding padding = Padding::Zeros;
    bool align_corners = false;
};

/// x[N,C,H,W], regions[R,4] as x1, y1, x2, y2, and the image of each [R]. Gives [R,C,bins...].
struct RoiAlign {
    Pool::Kind kind = Pool::Kind::Average;
    std::array<int64_t, 2> bins = {1, 1};
    int64_t samples = 0; ///< Across a bin; 0 for about one to a pixel.
    float scale = 1;
    bool half_pixel = true;
};

/// Non-maximum suppression of boxes[N,B,4] by scores[N,C,B]. Then, of one element each: the most
/// boxes for a class, the most overlap, and optionally the score to exceed. Gives Int64
/// [N * C * most_per_class, 3]: the image, class and index of each box kept, then rows of -1.
struct SuppressBoxes {
    int64_t most_per_class = 0;
    bool centred = false; ///< Boxes are a centre and a size, not two corners.
};

using Operation = std::variant<Conv, Pool, MatMul, Binary, Unary, Reduce, ArgExtreme, Softmax,
                               Concat, Slice, Transpose, Reshape, Expand, Pad, Gather, Cast, Where,
                               Scatter, ArgSort, Cumulative, GridSample, RoiAlign, SuppressBoxes>;

} // namespace ane::graph
