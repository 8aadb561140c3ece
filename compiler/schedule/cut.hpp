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

/// The first cut that the task needs. Its pieces may need further ones.
std::optional<Cut> next_cut(const target::Chain& chain, const target::Task& task);

target::Task piece_of(target::Task task, target::Axis axis, int64_t start, int64_t size);

} // namespace ane::schedule
