// SPDX-License-Identifier: MIT
// Where an fp16 tensor lies, in DRAM, in L2 or in both.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace ane::selftest {

constexpr uint32_t element_bytes = 2;

constexpr uint32_t round_up(uint32_t value, uint32_t unit) {
    return (value + unit - 1) / unit * unit;
}

struct Position {
    uint32_t group = 0, channel = 0, row = 0, column = 0;
};

struct Shape {
    uint32_t channels = 1, rows = 1, columns = 1, groups = 1;

    size_t size() const { return size_t{groups} * channels * rows * columns; }
    Shape transposed() const { return {columns, rows, channels, groups}; }
    Position position(size_t index) const {
        const auto line = static_cast<uint32_t>(index / columns);
        return {line / rows / channels, line / rows % channels, line % rows,
                static_cast<uint32_t>(index % columns)};
    }
};

/// In bytes.
struct Layout {
    uint32_t base = 0, row = 0, channel = 0, group = 0;

    uint32_t offset(const Position& at) const {
        return base + at.group * group + at.channel * channel + at.row * row +
               at.column * element_bytes;
    }
};

/// A task streams a tensor that is only in DRAM, and keeps in L2 one that is in both.
struct Tensor {
    Shape shape;
    std::optional<Layout> dram;
    std::optional<Layout> l2;
    uint32_t bar = 0;
    uint32_t interleave = 1;

    /// The copy that an earlier task has kept.
    Tensor in_l2() const { return {shape, std::nullopt, l2}; }
    /// The part of a tensor in DRAM that starts at `corner`.
    Tensor slice(const Position& corner, const Shape& part) const {
        Tensor view = *this;
        view.shape = part;
        view.dram->base = dram->offset(corner);
        return view;
    }
};

} // namespace ane::selftest
