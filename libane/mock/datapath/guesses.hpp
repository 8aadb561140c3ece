// SPDX-License-Identifier: MIT
// A switch for each guess about the datapath. The first value of each is the likeliest.
#pragma once

#include <cstdint>

namespace ane::mock {

struct Guesses {
    enum class BiasOrder { BeforeScale, AfterScale } bias_order = {};
    /// Twice: the sum, or a line's product, is rounded to fp16 before the step as well as after.
    enum class Rounding { Once, Twice } bias_rounding = {}, scale_rounding = {}, line_rounding = {};
    enum class TableInput { Rounded, Unrounded } table_input = {};
    /// Whether a channel's scale multiplies its finished sum, or each of its weights.
    enum class ScalePlace { Sum, Weights } scale_place = {};

    enum class PlanarOrder { ScaleFirst, BiasFirst } planar_order = {};
    /// Whether ReLU follows the scale and the bias, or precedes both.
    enum class PlanarRelu { Last, First } planar_relu = {};
    enum class Ties { Away, Even } planar_rounding = {};
    /// Of an elementwise task's operation, of a reducing task's, and of a reduction's final scale.
    enum class Width { Fp32, Fp16 } planar_precision = {}, planar_range = {}, mean_scale = {};
    /// Whether additions are cut to 12 bits within each four, never, or all along.
    enum class SumRule { Fours, Exact, Running } sum_rule = {};
    enum class Epsilon { AfterScale, BeforeScale, Ignored } epsilon = {};
    enum class PostFunctions { Exact, RoundedInput } post_functions = {};

    /// Whether a sparse stream may leave out a weight that is zero.
    enum class SkippedZeros { Works, Hangs } skipped_zeros = {};
    /// Whether a write to DRAM ends with its row's last 64-byte unit, or destroys another.
    enum class RowPadding { SameUnit, NextUnit } row_padding = {};
    /// Leaks: the value after a source's row in DRAM is added to its last.
    enum class SourcePadding { Ignored, Leaks } source_padding = {};
    /// Larger: a result queue overwrites L2 beyond the room that is thought to be enough.
    enum class QueueSize { Enough, Larger } queue_size = {}, planar_queue_size = {};

    /// Bit n is set if tasks of the nth of forms() fail.
    uint64_t failing_forms = 0;

    bool has_likeliest_output_stage() const {
        return bias_order == BiasOrder{} && bias_rounding == Rounding{} &&
               scale_rounding == Rounding{} && line_rounding == Rounding{} &&
               table_input == TableInput{};
    }
};

} // namespace ane::mock
