// SPDX-License-Identifier: MIT
// The combination of features by which a task's evidence is judged.
#pragma once

#include "compiler/target/task.hpp"

namespace ane::target {

struct Form {
    /// Rows, then columns.
    using Pair = std::array<int64_t, 2>;
    static constexpr Pair neutral = {1, 1};
    enum class Weights { None, Dense, Sparse, Unit, Mask, Palette, Computed, Int8 };
    enum class Nonlinearity { None, Relu, Table, SourceRelu, Abs, Reciprocal, Rsqrt };

    uint32_t task_type = ANE_TASK_TYPE_NE;
    /// The NE's `op_mode`, or the planar engine's `op`.
    uint32_t operation = ANE_OP_MODE_MAC;
    bool subtracts = false;
    uint32_t reduction = ANE_REDUCTION_SUM;
    Pair kernel = neutral;
    Pair stride = neutral;
    Pair upsample = neutral;
    Weights weights = Weights::None;
    bool channel_scales = false;
    bool bias = false;
    bool scale = false;
    Nonlinearity nonlinearity = Nonlinearity::None;
    bool transposed = false;
    /// A feature outside all of the above that no sample has. The compiler emits none.
    std::string_view oddity;
};

Form form_of(const ane_datapath& registers);
/// The form that emission will give the task.
Form form_of(const Task& task);

/// Such as "convolution 3x3, stride 2x2, sparse, bias". Different forms read differently.
std::string to_string(const Form& form);

} // namespace ane::target
