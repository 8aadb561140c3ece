// SPDX-License-Identifier: MIT
// How a task's operands move when it runs a few steps of one axis at a time.
#pragma once

#include "compiler/schedule/usage.hpp"

namespace ane::schedule {

constexpr std::array all_axes = {target::Batch, target::Group, target::Channel, target::Row,
                                 target::Column};

/// Step i touches `span` values of the digit, from `start + i * stride`. Padding counts as touched.
struct Sweep {
    size_t digit = 0;
    int64_t start = 0;
    int64_t stride = 1;
    int64_t span = 1;
};

bool can_band(const target::Task& task, target::Axis axis);

/// Nothing if every step touches the whole view, or parts all over it.
std::optional<Sweep> sweep_of(const target::Task& task, Operand operand,
                              std::optional<target::Axis> along, const Digits& digits);

/// For each task and axis a number, which is the same for axes that run along the same digits.
using Dimensions = std::vector<std::array<size_t, all_axes.size()>>;
Dimensions find_dimensions(const target::Chain& chain, std::span<const Digits> digits);

} // namespace ane::schedule
