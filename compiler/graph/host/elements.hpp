// SPDX-License-Identifier: MIT
// Typed access to a tensor's elements, and strided walks over them.
#pragma once

#include "compiler/graph/host/scratch.hpp"
#include "compiler/graph/tensor.hpp"
#include "compiler/support/half.hpp"

#include <array>
#include <cmath>
#include <numeric>
#include <type_traits>

namespace ane::graph::host {

/// `T` is float, int64_t or uint64_t.
template <typename T, typename AnyTensor>
auto* elements(AnyTensor& tensor) {
    if constexpr (std::is_same_v<T, float>)
        return tensor.floats.data();
    else
        return reinterpret_cast<std::conditional_t<std::is_const_v<AnyTensor>, const T, T>*>(
            tensor.integers.data());
}

/// Calls `action` with a value of the C++ type that `type` computes in.
template <typename Action>
void with_element_type(ElementType type, const Action& action) {
    if (is_float(type))
        action(float{});
    else if (type == ElementType::Uint64)
        action(uint64_t{});
    else
        action(int64_t{});
}

/// The type in which sums and products of `T` are defined whatever their size.
template <typename T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;

/// As in NumPy, NaN wins.
template <typename T>
T larger(T a, T b) {
    return a > b || std::isnan(a) ? a : b;
}

template <typename T>
T smaller(T a, T b) {
    return a < b || std::isnan(a) ? a : b;
}

/// What Tensor::cast() makes of a float, in the type `T` that `type` computes in.
template <typename T>
T cast_float(ElementType type, float value) {
    if constexpr (std::is_same_v<T, float>) {
        return type == ElementType::Float16 ? from_half(to_half(value)) : value;
    } else {
        if (type == ElementType::Bool)
            return value != 0;
        const bool has_sign = is_signed(type);
        const auto most = static_cast<T>(UINT64_MAX >> (64 - 8 * element_bytes(type) + has_sign));
        const T least = has_sign ? -most - 1 : 0;
        return std::isnan(value)                    ? 0
               : value <= static_cast<float>(least) ? least
               : value >= static_cast<float>(most)  ? most
                                                    : static_cast<T>(value);
    }
}

/// Some axes of a shape.
using Sizes = std::span<const int64_t>;

inline int64_t product(Sizes sizes) {
    return std::reduce(sizes.begin(), sizes.end(), int64_t{1}, std::multiplies());
}

/// A shape as the axes before one axis, that axis, and those after it.
struct AroundAxis {
    int64_t outer = 1;
    int64_t size = 1;
    int64_t inner = 1;
};

inline AroundAxis around(Sizes shape, int64_t axis) {
    return {product(shape.first(axis)), shape[axis], product(shape.subspan(axis + 1))};
}

using Strides = Scratch<int64_t>;

/// The strides of a dense tensor of `shape` when it is broadcast to `rank` axes.
inline Strides strides_of(Sizes shape, size_t rank) {
    Strides strides(rank);
    int64_t stride = 1;
    for (size_t back = 1; back <= shape.size(); ++back) {
        const int64_t size = shape[shape.size() - back];
        strides[rank - back] = size == 1 ? 0 : stride;
        stride *= size;
    }
    return strides;
}

/// Visits the positions of a shape that is not empty, in N tensors at once.
template <size_t N>
struct Walk {
    using Offsets = std::array<int64_t, N>;
    struct Axis {
        int64_t size = 1;
        Offsets steps = {};
    };

    Scratch<Axis> outer;
    Axis row; ///< The last axis, which is left to the caller's inner loop.

    /// Merges the axes that every tensor steps through evenly, to make rows long.
    Walk(Sizes shape, const std::array<Strides, N>& strides) {
        for (size_t i = 0; i < shape.size(); ++i) {
            if (shape[i] == 1)
                continue;
            Axis axis{shape[i]};
            bool merges = true;
            for (size_t n = 0; n < N; ++n) {
                axis.steps[n] = strides[n][i];
                merges = merges && row.steps[n] == axis.steps[n] * axis.size;
            }
            if (merges)
                axis.size *= row.size;
            else if (row.size > 1)
                outer.push_back(row);
            row = axis;
        }
    }

    /// Calls `visit` with the offsets at which each row starts.
    template <typename Visit>
    void for_each_row(const Visit& visit) const {
        Scratch<int64_t> position(outer.size());
        Offsets offsets = {};
        do
            visit(offsets);
        while (advance(position, offsets));
    }

private:
    bool advance(Scratch<int64_t>& position, Offsets& offsets) const {
        for (size_t i = outer.size(); i-- > 0;) {
            const bool carries = ++position[i] == outer[i].size;
            for (size_t n = 0; n < N; ++n)
                offsets[n] += outer[i].steps[n] * (carries ? 1 - outer[i].size : 1);
            if (!carries)
                return true;
            position[i] = 0;
        }
        return false;
    }
};

/// A walk over `shape` in dense tensors of the given shapes, which broadcast to it.
template <typename... Shapes>
Walk<sizeof...(Shapes)> broadcast_walk(Sizes shape, const Shapes&... shapes) {
    return {shape, {strides_of(shapes, shape.size())...}};
}

} // namespace ane::graph::host
