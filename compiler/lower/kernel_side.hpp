// SPDX-License-Identifier: MIT
// Chooses which side of a product of two computed tensors becomes the kernel.
#pragma once

#include "compiler/graph/tensor.hpp"

namespace ane::lower {

/// A run of a kernel's rows that one copy writes, with so many rows for each core.
struct KernelRun {
    int64_t first = 0;
    int64_t count = 0;
    int64_t interleave = 1;
};

/// Every core gets the same number of rows: four while they last, then two, then one.
std::vector<KernelRun> kernel_runs(int64_t rows);

/// Whether `(right' left')'` is modelled as faster than `left right`, though it may have to
/// transpose its source and its result.
bool is_better_transposed(const graph::Shape& left, const graph::Shape& right,
                          const graph::Shape& result);

} // namespace ane::lower
