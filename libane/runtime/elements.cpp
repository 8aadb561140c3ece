// SPDX-License-Identifier: MIT
#include "libane/runtime/elements.hpp"

#include "compiler/support/half.hpp"
#include "libane/runtime/planes.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

namespace ane::runtime {
namespace {

using graph::ElementType;

/// Elements converted at a time: few enough for the stack and the first-level cache. They make
/// whole pixels of three channels or four.
constexpr size_t chunk_elements = 2304;

/// A stored Bool, which may be any byte.
enum class Flag : uint8_t {};

template <typename To, typename From>
To cast(From value) {
    using Limits = std::numeric_limits<To>;
    if constexpr (std::same_as<From, Flag>) {
        return static_cast<To>(value != Flag{});
    } else if constexpr (std::same_as<To, Flag>) {
        return static_cast<Flag>(value != 0);
    } else if constexpr (std::is_floating_point_v<To>) {
        return static_cast<To>(value);
    } else if constexpr (std::is_floating_point_v<From>) {
        const From nearest = std::isnan(value) ? 0 : std::nearbyint(value);
        return nearest <= static_cast<From>(Limits::min())   ? Limits::min()
               : nearest >= static_cast<From>(Limits::max()) ? Limits::max()
                                                             : static_cast<To>(nearest);
    } else {
        return std::in_range<To>(value) ? static_cast<To>(value)
               : value > 0              ? Limits::max()
                                        : Limits::min();
    }
}

/// Calls `action` with a value of the C++ type for `type`, which is not Float16.
template <typename Action>
void with_type(ElementType type, const Action& action) {
    switch (type) {
    case ElementType::Float64:
        return action(double{});
    case ElementType::Int8:
        return action(int8_t{});
    case ElementType::Uint8:
        return action(uint8_t{});
    case ElementType::Int16:
        return action(int16_t{});
    case ElementType::Uint16:
        return action(uint16_t{});
    case ElementType::Int32:
        return action(int32_t{});
    case ElementType::Uint32:
        return action(uint32_t{});
    case ElementType::Int64:
        return action(int64_t{});
    case ElementType::Uint64:
        return action(uint64_t{});
    case ElementType::Bool:
        return action(Flag{});
    default:
        return action(float{});
    }
}

/// Neither side is Float16, unless both are.
void convert_native(Source from, Target to) {
    if (from.type == to.type) {
        std::copy_n(from.data, from.count * graph::element_bytes(from.type), to.data);
        return;
    }
    with_type(from.type, [&]<typename From>(From /*tag*/) {
        with_type(to.type, [from, to]<typename To>(To /*tag*/) {
            for (size_t i = 0; i < from.count; ++i) {
                From value;
                std::memcpy(&value, from.data + i * sizeof(From), sizeof(From));
                const To result = cast<To>(value);
                std::memcpy(to.data + i * sizeof(To), &result, sizeof(To));
            }
        });
    });
}

/// Room for a chunk of elements.
template <typename Element, ElementType Type>
struct Chunk {
    std::array<Element, chunk_elements> elements;

    std::byte* bytes() { return reinterpret_cast<std::byte*>(elements.data()); }
    Source source(size_t count) { return {Type, bytes(), count}; }
    Target target(size_t count) { return {Type, bytes(), count}; }
};
using Halves = Chunk<Half, ElementType::Float16>;
using Floats = Chunk<float, ElementType::Float32>;

/// Cuts toward zero, and sets the last bit if anything was lost. Rounding the result to fp16 then
/// gives what rounding `value` itself would: the first step cannot make a tie for the second.
float round_to_odd(double value) {
    const auto nearest = static_cast<float>(value);
    if (nearest == value || std::isnan(value))
        return nearest;
    const uint32_t overshoot = std::abs(nearest) > std::abs(value) ? 1 : 0;
    return std::bit_cast<float>((std::bit_cast<uint32_t>(nearest) - overshoot) | 1U);
}

/// Null unless the elements are of `type`, and aligned as `T` needs.
template <typename T>
const T* array_of(Source from, ElementType type) {
    const bool aligned = reinterpret_cast<uintptr_t>(from.data) % alignof(T) == 0;
    return from.type == type && aligned ? reinterpret_cast<const T*>(from.data) : nullptr;
}

void narrow(Source from, Halves& halves) {
    if (from.type == ElementType::Float16)
        return convert_native(from, halves.target(from.count));
    if (const auto* values = array_of<float>(from, ElementType::Float32))
        return to_half({values, from.count}, halves.elements.data());
    Floats floats;
    if (from.type == ElementType::Float64) {
        for (size_t i = 0; i < from.count; ++i) {
            double value = 0;
            std::memcpy(&value, from.data + i * sizeof value, sizeof value);
            floats.elements[i] = round_to_odd(value);
        }
    } else {
        convert_native(from, floats.target(from.count));
    }
    to_half({floats.elements.data(), from.count}, halves.elements.data());
}

void widen(Halves& halves, Target to) {
    if (to.type == ElementType::Float16)
        return convert_native(halves.source(to.count), to);
    Floats floats;
    from_half({halves.elements.data(), to.count}, floats.elements.data());
    convert_native(floats.source(to.count), to);
}

template <typename Action>
void for_each_chunk(size_t count, const Action& action) {
    for (size_t first = 0; first < count; first += chunk_elements)
        action(first, std::min(chunk_elements, count - first));
}

/// Calls action(first, part) with the elements of `from` as `declared` would hold them.
template <typename Action>
void for_each_declared_chunk(Source from, ElementType declared, const Action& action) {
    if (declared == from.type || declared == ElementType::Float32 ||
        declared == ElementType::Float64)
        return action(0, from);
    std::array<std::byte, chunk_elements * sizeof(uint64_t)> room;
    for_each_chunk(from.count, [&](size_t first, size_t count) {
        convert(from.part(first, count), {declared, room.data(), count});
        action(first, Source{declared, room.data(), count});
    });
}

/// Visits a placement's elements in order, a row at a time.
class Cursor {
public:
    Cursor(std::span<const program::Dimension> dimensions, int64_t offset)
        : outer_(dimensions), row_start_(offset) {
        if (!outer_.empty()) {
            row_ = outer_.back();
            outer_ = outer_.first(outer_.size() - 1);
        }
    }

    /// Calls move(index, offset, length) for runs that are contiguous in the buffer, until `count`
    /// more elements have been visited. `index` counts from this call's first.
    template <typename Move>
    void advance(size_t count, const Move& move) {
        for (int64_t done = 0, total = static_cast<int64_t>(count); done < total;) {
            const int64_t length = std::min(row_.size - column_, total - done);
            const int64_t start = row_start_ + column_ * row_.stride;
            if (row_.stride == sizeof(Half))
                move(done, start, length);
            else
                for (int64_t i = 0; i < length; ++i)
                    move(done + i, start + i * row_.stride, 1);
            done += length;
            column_ += length;
            if (column_ == row_.size)
                next_row();
        }
    }

private:
    void next_row() {
        column_ = 0;
        for (size_t axis = outer_.size(); axis-- > 0;) {
            row_start_ += outer_[axis].stride;
            if (++position_[axis] < outer_[axis].size)
                return;
            row_start_ -= outer_[axis].size * outer_[axis].stride;
            position_[axis] = 0;
        }
    }

    std::span<const program::Dimension> outer_;
    program::Dimension row_;
    int64_t row_start_;
    int64_t column_ = 0;
    /// A coalesced dimension at least doubles the element count, so there cannot be more.
    std::array<int64_t, 64> position_ = {};
};

/// Writes elements in order, where a placement says.
class Scatterer {
public:
    Scatterer(const program::Placement& placement, std::byte* buffer)
        : buffer_(buffer), channels_(channels_of(placement)),
          cursor_(std::span(placement.dimensions)
                      .first(placement.dimensions.size() - (has_pixels() ? 1 : 0)),
                  placement.offset),
          has_long_rows_(has_pixels() || (!placement.dimensions.empty() &&
                                          is_long_row(placement.dimensions.back()))) {}

    /// It takes whole pixels.
    void write(Source from) {
        if (has_long_rows_ && try_directly(from))
            return;
        Halves halves;
        for_each_chunk(from.count, [&](size_t first, size_t count) {
            narrow(from.part(first, count), halves);
            if (has_long_rows_)
                return spread(halves.source(count), spread_halves);
            cursor_.advance(count, [&](int64_t index, int64_t offset, int64_t length) {
                std::memcpy(buffer_ + offset, &halves.elements[index], length * sizeof(Half));
            });
        });
    }

private:
    static bool is_long_row(const program::Dimension& dimension) {
        constexpr int64_t least_repaying_a_call = 16;
        return dimension.stride == sizeof(Half) && dimension.size >= least_repaying_a_call;
    }

    /// The last dimension if it holds a picture's channels, which go to planes; otherwise just one.
    static program::Dimension channels_of(const program::Placement& placement) {
        const auto& all = placement.dimensions;
        const bool is_picture = all.size() >= 2 && is_long_row(all.end()[-2]) &&
                                (all.back().size == 3 || all.back().size == 4);
        return is_picture ? all.back() : program::Dimension{1, 0};
    }
    bool has_pixels() const { return channels_.size > 1; }

    void spread(Source from, void (*spread_run)(const PixelRun&)) {
        const size_t channels = channels_.size;
        cursor_.advance(from.count / channels, [&](size_t index, int64_t offset, size_t length) {
            spread_run({from.part(index * channels, length * channels).data, length, channels,
                        buffer_ + offset, channels_.stride});
        });
    }

    /// The common types need no chunk between the caller's memory and the device's.
    bool try_directly(Source from) {
        if (from.type == ElementType::Uint8)
            spread(from, spread_bytes);
        else if (array_of<Half>(from, ElementType::Float16))
            spread(from, spread_halves);
        else if (array_of<float>(from, ElementType::Float32))
            spread(from, spread_floats);
        else
            return false;
        return true;
    }

    std::byte* buffer_;
    program::Dimension channels_;
    Cursor cursor_; ///< Over pixels.
    bool has_long_rows_;
};

template <typename Byte, typename Tensor>
Packed<Byte> storage_of(Tensor& tensor) {
    if (graph::is_float(tensor.type))
        return {ElementType::Float32, reinterpret_cast<Byte*>(tensor.floats.data()),
                tensor.floats.size()};
    return {tensor.type == ElementType::Uint64 ? ElementType::Uint64 : ElementType::Int64,
            reinterpret_cast<Byte*>(tensor.integers.data()), tensor.integers.size()};
}

} // namespace

Source elements_of(const graph::Tensor& tensor) {
    return storage_of<const std::byte>(tensor);
}

Target room_in(graph::Tensor& tensor) {
    return storage_of<std::byte>(tensor);
}

void convert(Source from, Target to) {
    if ((from.type == ElementType::Float16) == (to.type == ElementType::Float16))
        return convert_native(from, to);
    Halves halves;
    for_each_chunk(from.count, [&](size_t first, size_t count) {
        narrow(from.part(first, count), halves);
        widen(halves, to.part(first, count));
    });
}

void convert(Source from, ElementType declared, Target to) {
    for_each_declared_chunk(from, declared, [&](size_t first, Source chunk) {
        convert(chunk, to.part(first, chunk.count));
    });
}

void scatter(Source from, const program::Placement& placement, std::byte* buffer) {
    scatter(from, from.type, placement, buffer);
}

void scatter(Source from, ElementType declared, const program::Placement& placement,
             std::byte* buffer) {
    Scatterer scatterer(placement, buffer);
    // Every element becomes fp16 anyway.
    for_each_declared_chunk(from, declared == ElementType::Float16 ? from.type : declared,
                            [&](size_t /*first*/, Source part) { scatterer.write(part); });
}

void gather(const program::Placement& placement, const std::byte* buffer, Target to) {
    Cursor cursor(placement.dimensions, placement.offset);
    Halves halves;
    for_each_chunk(to.count, [&](size_t first, size_t count) {
        cursor.advance(count, [&](int64_t index, int64_t offset, int64_t length) {
            std::memcpy(&halves.elements[index], buffer + offset, length * sizeof(Half));
        });
        widen(halves, to.part(first, count));
    });
}

} // namespace ane::runtime
