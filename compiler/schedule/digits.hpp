// SPDX-License-Identifier: MIT
// Recovers a buffer's axes from its views. A place in the buffer is then a number of mixed radix,
// and each view covers a box: a range of each digit.
#pragma once

#include "compiler/target/task.hpp"

#include <span>

namespace ane::schedule {

struct Range {
    int64_t start = 0;
    int64_t end = 1;

    int64_t size() const { return end - start; }
    bool operator==(const Range&) const = default;
};

constexpr size_t max_digits = 8;
/// Digit 0 counts adjacent elements.
using Box = std::array<Range, max_digits>;

/// Columns count in whole DMA units, since a write may destroy the rest of its last one.
bool meet(const Box& a, const Box& b);
bool contains(const Box& outer, const Box& inner);
Box hull(const Box& a, const Box& b);

class Digits {
public:
    /// Has a digit for each stride that no view's shorter axes reach across.
    explicit Digits(std::span<const target::View> views = {});

    size_t count() const { return count_; }
    /// In bytes.
    int64_t unit(size_t digit) const { return units_[digit]; }
    /// The digit that a step of so many bytes changes.
    size_t digit_of(int64_t stride) const;
    /// Of one of those views, or of a piece of it.
    Box box_of(const target::View& view) const;

    bool operator==(const Digits&) const = default;

private:
    std::array<int64_t, max_digits> units_ = {target::element_bytes};
    size_t count_ = 1;
};

} // namespace ane::schedule
