// SPDX-License-Identifier: MIT
// Operations over whole axes or windows. Floats are summed in double precision.
#include "compiler/graph/host/elements.hpp"
#include "compiler/graph/host/kernels.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/error.hpp"

#include <algorithm>
#include <limits>

namespace ane::graph::host {
namespace {

/// The extreme of `type` on the side of `infinity`.
template <typename T>
T bound(ElementType type, float infinity) {
    if (type == ElementType::Bool)
        return infinity > 0;
    return cast_float<T>(type, infinity);
}

constexpr float infinity = std::numeric_limits<float>::infinity();

template <typename T, typename Total, typename Function>
void accumulate(const Call& call, Total initial, Function function, int64_t divisor = 1) {
    Scratch<Total> totals(element_count(call.result.shape), initial);
    if (element_count(call[0].shape) > 0) {
        const T* x = elements<T>(call[0]);
        const auto walk = broadcast_walk(call[0].shape, call.result.shape);
        walk.for_each_row([&](const auto& at) {
            for (int64_t i = 0; i < walk.row.size; ++i) {
                Total& total = totals[at[0] + i * walk.row.steps[0]];
                total = function(total, static_cast<Total>(*x++));
            }
        });
    }
    if (std::is_integral_v<T> && divisor == 0)
        throw InputError("an empty set of integers has no mean");
    using Dividend = std::conditional_t<std::is_integral_v<T>, T, double>;
    std::transform(totals.begin(), totals.end(), elements<T>(call.result), [&](Total total) {
        return static_cast<T>(static_cast<Dividend>(total) / static_cast<Dividend>(divisor));
    });
}

template <typename T>
void reduce(Reduce::Kind kind, const Call& call) {
    using Total = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;
    switch (kind) {
    case Reduce::Kind::Sum:
        return accumulate<T>(call, Total{0}, std::plus());
    case Reduce::Kind::Mean:
        return accumulate<T>(call, Total{0}, std::plus(),
                             element_count(call[0].shape) / element_count(call.result.shape));
    case Reduce::Kind::MeanSquare:
        return accumulate<T>(
            call, Total{0}, [](Total total, Total x) { return total + x * x; },
            element_count(call[0].shape) / element_count(call.result.shape));
    case Reduce::Kind::Product:
        return accumulate<T>(call, Total{1}, std::multiplies());
    case Reduce::Kind::Max:
        return accumulate<T>(call, bound<T>(call[0].type, -infinity), larger<T>);
    case Reduce::Kind::Min:
        return accumulate<T>(call, bound<T>(call[0].type, infinity), smaller<T>);
    }
}

/// The part of one window, along one axis, that lies in the input.
struct Taps {
    int64_t first = 0;
    int64_t count = 0;
    int64_t divisor = 0;
};

Scratch<Taps> taps_along(const Pool& op, size_t axis, int64_t size, int64_t results) {
    const Sweep& sweep = op.sweep[axis];
    Scratch<Taps> all(results);
    for (int64_t i = 0; i < results; ++i) {
        const int64_t start = i * sweep.stride - sweep.pad_before;
        const auto before = [&](int64_t position) {
            return std::min(ceil_div(std::max<int64_t>(position - start, 0), sweep.dilation),
                            op.window[axis]);
        };
        const int64_t count = before(size) - before(0);
        all[i] = {start + before(0) * sweep.dilation, count,
                  op.padding_counts ? before(size + sweep.pad_after) : count};
    }
    return all;
}

template <typename T>
void pool(const Pool& op, const Call& call) {
    const Shape& in = call[0].shape;
    const Shape& out = call.result.shape;
    const Scratch<Taps> rows = taps_along(op, 0, in[2], out[2]);
    const Scratch<Taps> columns = taps_along(op, 1, in[3], out[3]);
    const T lowest = bound<T>(call[0].type, -infinity);
    const auto pool_window = [&](const T* plane, const Taps& row, const Taps& column) {
        T most = lowest;
        double sum = 0;
        for (int64_t y = 0; y < row.count; ++y)
            for (int64_t x = 0; x < column.count; ++x) {
                const T element = plane[(row.first + y * op.sweep[0].dilation) * in[3] +
                                        column.first + x * op.sweep[1].dilation];
                most = larger(most, element);
                sum += static_cast<double>(element);
            }
        const auto divisor =
            static_cast<double>(std::max<int64_t>(row.divisor * column.divisor, 1));
        return op.kind == Pool::Kind::Max ? most : static_cast<T>(sum / divisor);
    };
    call.share(in[0] * in[1], [&](int64_t plane) {
        T* result = elements<T>(call.result) + plane * out[2] * out[3];
        for (const Taps& row : rows)
            for (const Taps& column : columns)
                *result++ = pool_window(elements<T>(call[0]) + plane * in[2] * in[3], row, column);
    });
}

template <typename T>
int64_t position_of_extreme(const ArgExtreme& op, const T* x, int64_t size, int64_t stride) {
    const auto beats = [&](T a, T b) {
        return !std::isnan(b) && (std::isnan(a) || (op.largest ? a > b : a < b));
    };
    int64_t best = 0;
    for (int64_t i = 1; i < size; ++i)
        if (op.last_of_equals ? !beats(x[best * stride], x[i * stride])
                              : beats(x[i * stride], x[best * stride]))
            best = i;
    return best;
}

void softmax(const float* x, float* y, int64_t size, int64_t stride) {
    const int64_t end = size * stride;
    float most = -infinity;
    for (int64_t i = 0; i < end; i += stride)
        most = larger(most, x[i]);
    double sum = 0;
    for (int64_t i = 0; i < end; i += stride) {
        y[i] = std::exp(x[i] - most);
        sum += y[i];
    }
    for (int64_t i = 0; i < end; i += stride)
        y[i] = static_cast<float>(y[i] / sum);
}

} // namespace

void run(const Pool& op, const Call& call) {
    with_element_type(call[0].type, [&]<typename T>(T) { pool<T>(op, call); });
}

void run(const Reduce& op, const Call& call) {
    with_element_type(call[0].type, [&]<typename T>(T) { reduce<T>(op.kind, call); });
}

void run(const ArgExtreme& op, const Call& call) {
    const AroundAxis split = around(call[0].shape, op.axis);
    with_element_type(call[0].type, [&]<typename T>(T) {
        int64_t* out = call.result.integers.data();
        for (int64_t outer = 0; outer < split.outer; ++outer) {
            const T* x = elements<T>(call[0]) + outer * split.size * split.inner;
            for (int64_t inner = 0; inner < split.inner; ++inner)
                *out++ = position_of_extreme(op, x + inner, split.size, split.inner);
        }
    });
}

void run(const Softmax& op, const Call& call) {
    const AroundAxis split = around(call[0].shape, op.axis);
    call.share(split.outer, [&](int64_t outer) {
        for (int64_t inner = 0; inner < split.inner; ++inner) {
            const int64_t start = outer * split.size * split.inner + inner;
            softmax(&call[0].floats[start], &call.result.floats[start], split.size, split.inner);
        }
    });
}

void run(const Cumulative& op, const Call& call) {
    const AroundAxis split = around(call[0].shape, op.axis);
    const bool adds = op.kind == Cumulative::Kind::Sum;
    with_element_type(call[0].type, [&]<typename T>(T) {
        using Total = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;
        const T* x = elements<T>(call[0]);
        T* out = elements<T>(call.result);
        for (int64_t outer = 0; outer < split.outer; ++outer) {
            Scratch<Total> totals(split.inner, adds ? 0 : 1);
            for (int64_t i = 0; i < split.size; ++i)
                for (Total& total : totals) {
                    const auto element = static_cast<Total>(*x++);
                    total = adds ? total + element : total * element;
                    *out++ = static_cast<T>(total);
                }
        }
    });
}

} // namespace ane::graph::host
