// SPDX-License-Identifier: MIT
// Decides where a task is too large for one pass, and takes pieces of it.
#pragma once

#include "compiler/target/task.hpp"

namespace ane::schedule {

/// Pieces of `size` along `axis`; the last may be smaller.
struct Cut {
    target::Axis axis = target::Batch;
    int64_t size = 1; ///< 0 if the task does not fit and cannot be cut.
};

/// How many passes cutting will make; nothing if even the smallest piece does not fit.
std::optional<int64_t> count_passes(const target::Chain& chain, const target::Task& task);

/// How many passes over output channels each read the whole source.
int64_t source_reads(const target::Chain& chain, const target::Task& task);

/// The first cut that the task needs. Its pieces may need further ones.
std::optional<Cut> next_cut(const target::Chain& chain, const target::Task& task);

/// Pieces along this axis must start at multiples of so many steps.
int64_t granule(const target::Task& task, target::Axis axis);

/// The room for tiles and staged sources that lets the task run in reasonably few passes, whatever
/// it has now; and the first of those passes.
int64_t room_needed(const target::Chain& chain, target::Task task);
target::Task narrowest_pass(const target::Chain& chain, target::Task task);

/// The part of the task that makes these steps of its result, with the rows that its window needs.
target::Task piece_of(target::Task task, target::Axis axis, int64_t start, int64_t size);

} // namespace ane::schedule
