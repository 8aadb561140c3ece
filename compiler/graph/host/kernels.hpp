// SPDX-License-Identifier: MIT
// The host evaluator's code for each operation.
#pragma once

#include "compiler/graph/host/scratch.hpp"
#include "compiler/graph/operation.hpp"
#include "compiler/support/parallel.hpp"

#include <functional>

namespace ane::graph::host {

/// The inputs obey the shape rule. The result has its type and shape, holds zeros and is not empty.
struct Call {
    std::span<const Tensor* const> inputs;
    Tensor& result;
    unsigned threads = 1;

    const Tensor& operator[](size_t input) const { return *inputs[input]; }
    /// As parallel_for().
    template <typename Task>
    void share(int64_t count, const Task& task) const {
        parallel_for(count, threads, std::cref(task));
    }
};

// elementwise.cpp
void run(const Binary& op, const Call& call);
void run(const Unary& op, const Call& call);
void run(const Cast& op, const Call& call);
void run(const Where& op, const Call& call);
// movement.cpp
void run(const Concat& op, const Call& call);
void run(const Slice& op, const Call& call);
void run(const Transpose& op, const Call& call);
void run(const Reshape& op, const Call& call);
void run(const Expand& op, const Call& call);
void run(const Pad& op, const Call& call);
void run(const Gather& op, const Call& call);
// products.cpp
void run(const Conv& op, const Call& call);
void run(const MatMul& op, const Call& call);
// reductions.cpp
void run(const Pool& op, const Call& call);
void run(const Reduce& op, const Call& call);
void run(const ArgExtreme& op, const Call& call);
void run(const Softmax& op, const Call& call);
void run(const Cumulative& op, const Call& call);
// sampling.cpp
void run(const GridSample& op, const Call& call);
void run(const RoiAlign& op, const Call& call);
// selection.cpp
void run(const Scatter& op, const Call& call);
void run(const ArgSort& op, const Call& call);
void run(const SuppressBoxes& op, const Call& call);

/// Counts negative indices from the end. Throws InputError if one is out of range.
Scratch<int64_t> checked_indices(const Tensor& given, int64_t size);

} // namespace ane::graph::host
