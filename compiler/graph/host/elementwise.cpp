// SPDX-License-Identifier: MIT
#include "compiler/graph/evaluate.hpp"
#include "compiler/graph/host/elements.hpp"
#include "compiler/graph/host/kernels.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/error.hpp"

#include <algorithm>

#include <numbers>

namespace ane::graph {

float evaluate(const Unary& function, float x) {
    using enum Unary::Kind;
    using host::larger;
    using host::smaller;
    // clang-format off
    switch (function.kind) {
    case Relu: return larger(x, 0.0F);
    case Clip: return smaller(larger(x, function.alpha), function.beta);
    case LeakyRelu: return x < 0 ? function.alpha * x : x;
    case HardSigmoid: return smaller(larger(function.alpha * x + function.beta, 0.0F), 1.0F);
    case Sigmoid: return 1 / (1 + std::exp(-x));
    case Tanh: return std::tanh(x);
    case Exp: return std::exp(x);
    case Reciprocal: return 1 / x;
    case Sqrt: return std::sqrt(x);
    case Abs: return std::abs(x);
    case Log: return std::log(x);
    case Erf: return std::erf(x);
    case Floor: return std::floor(x);
    case Ceil: return std::ceil(x);
    case Round: return std::nearbyint(x);
    case Sign: return x == 0 || std::isnan(x) ? x : std::copysign(1.0F, x);
    case Sin: return std::sin(x);
    case Cos: return std::cos(x);
    case Rsqrt: return 1 / std::sqrt(x + function.alpha);
    case Silu: return x / (1 + std::exp(-x));
    case Gelu: return x * evaluate({NormalCdf}, x);
    case NormalCdf: return std::erfc(-x / std::numbers::sqrt2_v<float>) / 2;
    case Softplus: return larger(x, 0.0F) + std::log1p(std::exp(-std::abs(x)));
    case Mish: return x * std::tanh(evaluate({Softplus}, x));
    case Elu: return x < 0 ? function.alpha * std::expm1(function.beta * x) : x;
    case Softsign: return x / (1 + std::abs(x));
    case HardSwish: return x * evaluate({HardSigmoid, 1.0F / 6, 0.5F}, x);
    case Tan: return std::tan(x);
    case Asin: return std::asin(x);
    case Acos: return std::acos(x);
    case Atan: return std::atan(x);
    case Sinh: return std::sinh(x);
    case Cosh: return std::cosh(x);
    case Asinh: return std::asinh(x);
    case Acosh: return std::acosh(x);
    case Atanh: return std::atanh(x);
    case GeluTanh: return x * evaluate({Sigmoid}, 1.5957691F * x * (1 + 0.044715F * x * x));
    }
    // clang-format on
    throw InputError("function {} is unknown", static_cast<int>(function.kind));
}

namespace host {
namespace {

template <typename T>
void check_divisor(T divisor) {
    if (divisor == 0)
        throw InputError("an integer is divided by zero");
}

template <typename T>
T quotient(T a, T b) {
    if constexpr (std::is_integral_v<T>)
        check_divisor(b);
    // The most negative integer over -1 would trap.
    if constexpr (std::is_same_v<T, int64_t>)
        if (b == -1)
            return static_cast<T>(-Wrapping<T>(a));
    return a / b;
}

template <typename T>
T remainder(T a, T b) {
    if constexpr (std::is_integral_v<T>)
        return static_cast<T>(Wrapping<T>(a) - Wrapping<T>(quotient(a, b)) * Wrapping<T>(b));
    else
        return std::fmod(a, b);
}

template <typename T>
T power(T base, T exponent) {
    if constexpr (std::is_integral_v<T>) {
        if constexpr (std::is_signed_v<T>)
            if (exponent < 0)
                return exponent % 2 == 0 ? std::abs(quotient<T>(1, base)) : quotient<T>(1, base);
        uint64_t product = 1;
        for (auto square = static_cast<uint64_t>(base); exponent != 0; exponent /= 2) {
            product *= exponent % 2 == 0 ? 1 : square;
            square *= square;
        }
        return static_cast<T>(product);
    } else {
        return std::pow(base, exponent);
    }
}

/// A shift by the whole width or more leaves only the sign.
template <typename T>
T shifted_right(T a, T b) {
    return static_cast<uint64_t>(b) < 64 ? a >> b : a >> 63 >> 1;
}

template <typename T, typename Result, typename Function>
void combine(const Call& call, Function function) {
    const T* a = elements<T>(call[0]);
    const T* b = elements<T>(call[1]);
    Result* out = elements<Result>(call.result);
    const auto walk = broadcast_walk(call.result.shape, call[0].shape, call[1].shape);
    const auto row = walk.row;
    walk.for_each_row([&](const auto& at) {
        for (int64_t i = 0; i < row.size; ++i)
            *out++ = function(a[at[0] + i * row.steps[0]], b[at[1] + i * row.steps[1]]);
    });
}

template <typename T>
void run_binary(Binary::Kind kind, const Call& call) {
    using enum Binary::Kind;
    using W = Wrapping<T>;
    // clang-format off
    switch (kind) {
    case Add: return combine<W, W>(call, std::plus<W>());
    case Sub: return combine<W, W>(call, std::minus<W>());
    case Mul: return combine<W, W>(call, std::multiplies<W>());
    case Div: return combine<T, T>(call, [](T a, T b) { return quotient(a, b); });
    case Max: return combine<T, T>(call, [](T a, T b) { return larger(a, b); });
    case Min: return combine<T, T>(call, [](T a, T b) { return smaller(a, b); });
    case Pow: return combine<T, T>(call, power<T>);
    case Mod: return combine<T, T>(call, remainder<T>);
    case Equal: return combine<T, int64_t>(call, std::equal_to<T>());
    case Less: return combine<T, int64_t>(call, std::less<T>());
    case LessOrEqual: return combine<T, int64_t>(call, std::less_equal<T>());
    default: break;
    }
    if constexpr (std::is_integral_v<T>)
        switch (kind) {
        case BitAnd: return combine<T, T>(call, std::bit_and<T>());
        case BitOr: return combine<T, T>(call, std::bit_or<T>());
        case BitXor: return combine<T, T>(call, std::bit_xor<T>());
        case ShiftLeft: return combine<W, W>(call, [](W a, W b) { return b < 64 ? a << b : 0; });
        default: return combine<T, T>(call, shifted_right<T>);
        }
    // clang-format on
}

int64_t integer_function(Unary::Kind kind, int64_t x, bool is_negative) {
    if (kind == Unary::Kind::Sign)
        return is_negative ? -1 : int64_t{x != 0};
    if (!is_negative)
        return x;
    return kind == Unary::Kind::Abs ? quotient<int64_t>(x, -1) : 0;
}

} // namespace

void run(const Binary& op, const Call& call) {
    with_element_type(call[0].type, [&]<typename T>(T) { run_binary<T>(op.kind, call); });
}

void run(const Unary& op, const Call& call) {
    constexpr int64_t block = 65536;
    const Tensor& x = call[0];
    const bool has_sign = is_signed(x.type);
    std::transform(x.integers.begin(), x.integers.end(), call.result.integers.begin(),
                   [&](int64_t n) { return integer_function(op.kind, n, has_sign && n < 0); });
    const int64_t count = std::ssize(x.floats);
    call.share(ceil_div(count, block), [&](int64_t task) {
        for (int64_t i = task * block; i < std::min(count, (task + 1) * block); ++i)
            call.result.floats[i] = evaluate(op, x.floats[i]);
    });
}

void run(const Cast& op, const Call& call) {
    with_element_type(op.type, [&]<typename To>(To) {
        with_element_type(call[0].type, [&]<typename From>(From) {
            const From* x = elements<From>(call[0]);
            // The caller wraps integers to the width of their type.
            std::transform(x, x + product(call[0].shape), elements<To>(call.result),
                           [&](From value) {
                               if constexpr (std::is_integral_v<From> && std::is_integral_v<To>)
                                   return static_cast<To>(value);
                               else
                                   return cast_float<To>(op.type, static_cast<float>(value));
                           });
        });
    });
}

void run(const Where&, const Call& call) {
    const auto walk =
        broadcast_walk(call.result.shape, call[0].shape, call[1].shape, call[2].shape);
    const auto& steps = walk.row.steps;
    with_element_type(call.result.type, [&]<typename T>(T) {
        T* out = elements<T>(call.result);
        walk.for_each_row([&](const auto& at) {
            for (int64_t i = 0; i < walk.row.size; ++i) {
                const size_t chosen = call[0].integers[at[0] + i * steps[0]] != 0 ? 1 : 2;
                *out++ = elements<T>(call[chosen])[at[chosen] + i * steps[chosen]];
            }
        });
    });
}

} // namespace host
} // namespace ane::graph
