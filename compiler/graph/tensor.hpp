// SPDX-License-Identifier: MIT
// Tensors in host memory.
#pragma once

#include "compiler/graph/float_array.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ane::graph {

using Shape = std::vector<int64_t>;

/// Throws InputError if the count does not fit in 63 bits.
int64_t element_count(const Shape& shape);

/// Bounds on every tensor, so that a small file cannot ask for all of memory.
constexpr int64_t max_elements = int64_t{1} << 30;
constexpr size_t max_rank = 32;
/// Throws InputError for a negative dimension or a shape beyond those bounds. Dimensions of 0
/// count as 1, so any product of a checked shape's dimensions is within `max_elements`.
void check_shape(const Shape& shape);

/// As "[1,3,224,224]".
std::string to_string(const Shape& shape);

enum class ElementType {
    Float32,
    Float16,
    Float64,
    Int8,
    Uint8,
    Int16,
    Uint16,
    Int32,
    Uint32,
    Int64,
    Uint64,
    Bool
};

bool is_float(ElementType type);
bool is_signed(ElementType type);
size_t element_bytes(ElementType type);
/// NumPy's name for the type, such as "float32". Program files store these names.
std::string_view type_name(ElementType type);
std::optional<ElementType> type_named(std::string_view name);

/// What an integer type keeps of `value`: its low bits, or for Bool whether it is non-zero.
int64_t wrap(ElementType type, int64_t value);

/// A dense row-major tensor. Whatever its type, it computes in float or in int64.
struct Tensor {
    ElementType type = ElementType::Float32;
    Shape shape;
    FloatArray floats;             ///< The elements, if is_float(type).
    std::vector<int64_t> integers; ///< The elements otherwise; for Uint64, their bits.

    static Tensor zeros(ElementType type, Shape shape);
    static Tensor of_floats(Shape shape, std::vector<float> elements);
    static Tensor of_integers(Shape shape, std::vector<int64_t> elements);
    /// From packed little-endian elements of `type`. Throws InputError if the size is wrong.
    static Tensor from_bytes(ElementType type, Shape shape, std::span<const std::byte> bytes);
    /// Writes the elements packed, as `as`. `out` has exactly the room for them.
    void to_bytes(ElementType as, std::span<std::byte> out) const;
    /// Floats become integers by rounding towards zero, saturating; NaN becomes 0. Integers wrap.
    Tensor cast(ElementType as) const;
};

} // namespace ane::graph
