// SPDX-License-Identifier: MIT
// Which tasks read and write each buffer, and where in it.
#pragma once

#include "compiler/schedule/digits.hpp"

namespace ane::schedule {

enum Operand : uint8_t { FirstSource, SecondSource, Kernel, Result };

/// Those that the task has, with the result last.
std::span<const Operand> operands_of(const target::Task& task);
const target::View& view_of(const target::Task& task, Operand operand);
target::View& view_of(target::Task& task, Operand operand);

struct Access {
    size_t task = 0;
    Operand operand = Result;
    target::View view; ///< As it lies in memory, with its columns adjacent.
    bool transposed = false;

    bool writes() const { return operand == Result; }
};

Access access_of(const target::Task& task, size_t index, Operand operand);

/// In the order of the tasks.
using Accesses = std::vector<Access>;

/// By buffer.
std::vector<Accesses> find_accesses(const target::Chain& chain);
Digits digits_of(const Accesses& accesses);

/// The span of one digit that is live at each access: from the lowest that is still to be touched
/// to the highest that has been.
std::vector<Range> live_ranges(const Accesses& accesses, std::span<const Box> boxes, size_t digit);
std::vector<Box> boxes_of(const Accesses& accesses, const Digits& digits);

/// Whether the result could replace this source, element by element.
bool can_overwrite(const target::Task& task, Operand source);

} // namespace ane::schedule
