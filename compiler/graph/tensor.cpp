// SPDX-License-Identifier: MIT
#include "compiler/graph/tensor.hpp"

#include "compiler/graph/allowance.hpp"
#include "compiler/graph/float_view.hpp"
#include "compiler/support/error.hpp"
#include "compiler/support/half.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace ane::graph {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr auto type_names =
    std::to_array<std::string_view>({"float32", "float16", "float64", "int8", "uint8", "int16",
                                     "uint16", "int32", "uint32", "int64", "uint64", "bool"});

// The stored forms that C++ has no arithmetic type for.
struct StoredHalf {
    Half bits;
};
struct StoredBool {
    uint8_t byte;
};

/// Calls `action` with a value of the C++ type that `type` is stored as.
template <typename Action>
auto with_stored_type(ElementType type, const Action& action) {
    // clang-format off
    switch (type) {
    case ElementType::Float32: return action(float{});
    case ElementType::Float16: return action(StoredHalf{});
    case ElementType::Float64: return action(double{});
    case ElementType::Int8: return action(int8_t{});
    case ElementType::Uint8: return action(uint8_t{});
    case ElementType::Int16: return action(int16_t{});
    case ElementType::Uint16: return action(uint16_t{});
    case ElementType::Int32: return action(int32_t{});
    case ElementType::Uint32: return action(uint32_t{});
    case ElementType::Int64: return action(int64_t{});
    case ElementType::Uint64: return action(uint64_t{});
    case ElementType::Bool: return action(StoredBool{});
    }
    // clang-format on
    throw InputError("element type {} is unknown", static_cast<int>(type));
}

template <typename Integer>
Integer saturate(float value) {
    using Limits = std::numeric_limits<Integer>;
    if (std::isnan(value))
        return 0;
    if (value <= static_cast<float>(Limits::min()))
        return Limits::min();
    return value >= static_cast<float>(Limits::max()) ? Limits::max() : static_cast<Integer>(value);
}

template <typename Stored, typename Element>
Stored store(Element value) {
    if constexpr (std::is_same_v<Stored, StoredHalf>)
        return {to_half(static_cast<float>(value))};
    else if constexpr (std::is_same_v<Stored, StoredBool>)
        return {value != 0};
    else if constexpr (std::is_integral_v<Stored> && std::is_floating_point_v<Element>)
        return saturate<Stored>(value);
    else
        return static_cast<Stored>(value);
}

template <typename Stored>
auto load(Stored value) {
    if constexpr (std::is_same_v<Stored, StoredHalf>)
        return from_half(value.bits);
    else if constexpr (std::is_same_v<Stored, StoredBool>)
        return int64_t{value.byte != 0};
    else if constexpr (std::is_integral_v<Stored>)
        return int64_t(value);
    else
        return static_cast<float>(value);
}

template <typename Stored, typename Element>
void load_all(std::span<const std::byte> bytes, std::vector<Element>& elements) {
    for (size_t i = 0; i < elements.size(); ++i) {
        Stored stored;
        std::memcpy(&stored, bytes.data() + i * sizeof stored, sizeof stored);
        elements[i] = load(stored);
    }
}

template <typename Stored, typename As, typename Element>
void store_all(std::span<const Element> elements, std::span<std::byte> out) {
    ensure(out.size() == elements.size() * sizeof(Stored), "a tensor fits its buffer");
    for (size_t i = 0; i < elements.size(); ++i) {
        const auto stored = store<Stored>(static_cast<As>(elements[i]));
        std::memcpy(out.data() + i * sizeof stored, &stored, sizeof stored);
    }
}

void check_count(const Shape& shape, size_t count) {
    check_shape(shape);
    if (static_cast<size_t>(element_count(shape)) != count)
        throw InputError("{} elements do not make a tensor of shape {}", count, to_string(shape));
}

} // namespace

int64_t element_count(const Shape& shape) {
    int64_t count = 1;
    for (const int64_t size : shape) {
        if (size < 0)
            throw InputError("shape {} has a negative dimension", to_string(shape));
        if (__builtin_mul_overflow(count, size, &count))
            throw InputError("shape {} is too large", to_string(shape));
    }
    return count;
}

void check_shape(const Shape& shape) {
    if (shape.size() > max_rank)
        throw InputError("a tensor has {} axes; the limit is {}", shape.size(), max_rank);
    int64_t count = 1;
    for (const int64_t size : shape) {
        if (size < 0)
            throw InputError("shape {} has a negative dimension", to_string(shape));
        if (size > max_elements / count)
            throw InputError("shape {} is too large; the limit for a tensor is {} elements",
                             to_string(shape), max_elements);
        count *= std::max<int64_t>(size, 1);
    }
}

std::string to_string(const Shape& shape) {
    std::string text = "[";
    for (const int64_t size : shape)
        text += fmt::format("{}{}", text.size() > 1 ? "," : "", size);
    return text + "]";
}

bool is_float(ElementType type) {
    return type == ElementType::Float32 || type == ElementType::Float16 ||
           type == ElementType::Float64;
}

bool is_signed(ElementType type) {
    return type != ElementType::Uint64 && wrap(type, -1) < 0;
}

size_t element_bytes(ElementType type) {
    return with_stored_type(type, [](auto stored) { return sizeof stored; });
}

std::string_view type_name(ElementType type) {
    return type_names.at(static_cast<size_t>(type));
}

std::optional<ElementType> type_named(std::string_view name) {
    const auto* found = std::find(type_names.begin(), type_names.end(), name);
    if (found == type_names.end())
        return std::nullopt;
    return static_cast<ElementType>(found - type_names.begin());
}

int64_t wrap(ElementType type, int64_t value) {
    return with_stored_type(type, [value]<typename Stored>(Stored) {
        return static_cast<int64_t>(load(store<Stored>(value)));
    });
}

Tensor Tensor::zeros(ElementType type, Shape shape) {
    check_shape(shape);
    const auto count = static_cast<size_t>(element_count(shape));
    Tensor tensor{type, std::move(shape)};
    if (is_float(type))
        tensor.floats.resize(count);
    else
        tensor.integers.resize(count);
    return tensor;
}

Tensor Tensor::of_floats(Shape shape, std::vector<float> elements) {
    check_count(shape, elements.size());
    return {ElementType::Float32, std::move(shape), std::move(elements), {}};
}

Tensor Tensor::of_integers(Shape shape, std::vector<int64_t> elements) {
    check_count(shape, elements.size());
    return {ElementType::Int64, std::move(shape), {}, std::move(elements)};
}

Tensor Tensor::from_bytes(ElementType type, Shape shape, std::span<const std::byte> bytes) {
    check_shape(shape);
    const size_t expected = static_cast<size_t>(element_count(shape)) * element_bytes(type);
    if (bytes.size() != expected)
        throw InputError("{}{} takes {} bytes, but there are {}", type_name(type), to_string(shape),
                         expected, bytes.size());
    if (is_float(type) && type != ElementType::Float64 && expected >= least_buffered_bytes) {
        const FloatView given = FloatView::of(
            {nullptr, bytes}, type == ElementType::Float16 ? Encoding::Float16 : Encoding::Float32);
        ByteBuffer floats(given.size() * sizeof(float));
        given.copy_to(reinterpret_cast<float*>(floats.data()), given.columns);
        const int64_t size = std::ssize(floats);
        const std::shared_ptr stored = leased(std::move(floats), size);
        return {type, std::move(shape),
                FloatArray(FloatView::of({stored, *stored}, Encoding::Float32))};
    }
    Tensor tensor = zeros(type, std::move(shape));
    with_stored_type(type, [&]<typename Stored>(Stored stored) {
        if constexpr (std::is_same_v<decltype(load(stored)), float>)
            load_all<Stored>(bytes, tensor.floats.own());
        else
            load_all<Stored>(bytes, tensor.integers);
    });
    return tensor;
}

void Tensor::to_bytes(ElementType as, std::span<std::byte> out) const {
    with_stored_type(as, [&]<typename Stored>(Stored) {
        if (is_float(type))
            store_all<Stored, float, float>(floats, out);
        else if (type == ElementType::Uint64)
            store_all<Stored, uint64_t, int64_t>(integers, out);
        else
            store_all<Stored, int64_t, int64_t>(integers, out);
    });
}

Tensor Tensor::cast(ElementType as) const {
    if (is_float(type) && is_float(as) && as != ElementType::Float16)
        return {as, shape, floats, {}};
    std::vector<std::byte> bytes(static_cast<size_t>(element_count(shape)) * element_bytes(as));
    to_bytes(as, bytes);
    return from_bytes(as, shape, bytes);
}

} // namespace ane::graph
