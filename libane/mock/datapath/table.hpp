// SPDX-License-Identifier: MIT
// The 33-knot lookup tables.
#pragma once

#include "libane/mock/datapath/datapath.hpp"
#include "libane/mock/datapath/numbers.hpp"

#include <atomic>
#include <list>

namespace ane::mock {

using TableWords = std::array<uint32_t, ANE_TABLE_WORDS>;

class Table {
public:
    /// Throws Fault for an unknown mode.
    explicit Table(const TableWords& words);

    const TableWords& words() const { return words_; }
    /// Replaces each value by the table's. Several threads may call this at once.
    void apply(std::span<Half> values) const;
    /// Works one output out afresh, for an input that need not be an fp16 value.
    Half evaluate(double x, Guesses::Rounding lines) const;

private:
    double evaluate_between_bounds(double x, Guesses::Rounding lines) const;
    double interpolate(double position, double origin) const;

    TableWords words_;
    ane_table fields_{};
    int exponent_;
    /// A table is a function of 16 bits, so each output is worked out once. They are stored
    /// inverted: 0 then stands for a NaN, which no table gives, and marks an empty entry.
    mutable std::array<std::atomic<Half>, 1 << 16> outputs_{};
};

/// Keeps the tables used last, with the outputs that they have worked out.
class TableCache {
public:
    /// The table stays valid for the rest of the task.
    const Table& find(const TableWords& words);

private:
    static constexpr size_t capacity = size_t{4} * ANE_CORE_COUNT;

    std::list<Table> newest_first_;
};

} // namespace ane::mock
