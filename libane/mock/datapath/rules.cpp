// SPDX-License-Identifier: MIT
#include "libane/mock/datapath/rules.hpp"

#include "libane/mock/datapath/field.hpp"

namespace ane::mock {
namespace {

constexpr uint32_t max_kernel_width = 13;
constexpr uint32_t max_kernel_height = 29;
constexpr uint32_t max_cores_log2 = 4;
constexpr uint32_t max_ocg_log2 = 5;
constexpr uint32_t max_shape = 4;
constexpr uint32_t max_small_source = 8;
constexpr uint32_t fp16_binary_point = 28;
constexpr uint32_t fp16_truncate = 3;
constexpr uint32_t min_patch_width_log2 = 4;
constexpr uint32_t max_patch_log2 = 9;

void check_dimensions(const Task& task) {
    not_zero({FIELD(common.in_width), FIELD(common.in_height), FIELD(common.in_depth),
              FIELD(common.in_channels), FIELD(common.out_width), FIELD(common.out_height),
              FIELD(common.out_depth), FIELD(common.out_channels), FIELD(common.groups),
              FIELD(common.tile_height), FIELD(common.kernel_width), FIELD(common.kernel_height),
              FIELD(common.stride_x), FIELD(common.stride_y), FIELD(common.upsample_x),
              FIELD(common.upsample_y)});
    all_are(1, {FIELD(common.in_depth), FIELD(common.out_depth), FIELD(common.kernel_depth),
                FIELD(common.stride_z), FIELD(common.upsample_z)});
}

/// Only a convolution has a window.
void check_pointwise(const Task& task) {
    all_are(1, {FIELD(common.kernel_width), FIELD(common.kernel_height), FIELD(common.stride_x),
                FIELD(common.stride_y), FIELD(common.upsample_x), FIELD(common.upsample_y)});
    all_are(0, {FIELD(common.pad_left), FIELD(common.pad_top)});
    equal(FIELD(common.out_width), FIELD(common.in_width));
    equal(FIELD(common.out_height), FIELD(common.in_height));
}

/// Apple always pairs the two. That a maximum may otherwise take in zeros is a guess.
void check_maximum(const Task& task) {
    follows(FIELD(l2.padding), ANE_PADDING_NEGATIVE_INFINITY, "a reduction by maximum");
}

void check_weight_format(const Task& task) {
    one_of(FIELD(ne.kernel_format), {ANE_FORMAT_INT8, ANE_FORMAT_FP16});
    if (task.ne.kernel_format == ANE_FORMAT_INT8)
        all_are(0, {FIELD(ne.sparse), FIELD(ne.palette), FIELD(ne.computed_kernel)});
    equal(FIELD(kernel_dma.sparse), FIELD(ne.sparse));
    if (task.ne.mask_only) {
        all_are(1, {FIELD(ne.sparse), FIELD(ne.palette), FIELD(ne.palette_bits)});
    } else if (task.ne.palette) {
        one_of(FIELD(ne.sparse), {0});
        one_of(FIELD(ne.palette_bits), {4, 8});
    }
}

void check_convolution(const Task& task) {
    require(task.ne.binary_point == fp16_binary_point,
            "ne.binary_point is {}, not {}; a MAC configuration of 0 hangs the engine",
            task.ne.binary_point, fp16_binary_point);
    all_are(ANE_FORMAT_FP16, {FIELD(common.source_format[0]), FIELD(common.result_format)});
    at_most(FIELD(common.kernel_width), max_kernel_width);
    at_most(FIELD(common.kernel_height), max_kernel_height);
    for (const Field& field : {FIELD(common.stride_x), FIELD(common.stride_y),
                               FIELD(common.upsample_x), FIELD(common.upsample_y)})
        one_of(field, {1, 2});
    require(!task.common.small_source ||
                std::max(task.common.out_width, task.common.out_height) <= max_small_source,
            "common.small_source is set, but the output is {} x {}, above {} x {}",
            task.common.out_width, task.common.out_height, max_small_source, max_small_source);
    if (!task.ne.unit_weights)
        check_weight_format(task);
}

void check_neural_engine(const Task& task) {
    for (const Field& field : {FIELD(common.patch_width_log2), FIELD(common.patch_height_log2)})
        require(field.value == 0, "{} is {}, which hangs an NE task", field.path, field.value);
    at_most(FIELD(common.cores_log2), max_cores_log2);
    at_most(FIELD(common.ocg_log2), max_ocg_log2);
    for (const Field& field :
         {FIELD(common.shape_min), FIELD(common.shape_preferred), FIELD(common.shape_max)})
        at_most(field, max_shape);
    at_most(FIELD(common.shape_min), task.common.shape_preferred);
    if (!task.common.small_source)
        at_most(FIELD(common.shape_preferred), task.common.shape_max);
    follows(FIELD(header.enabled_cores), task.common.cores_log2 + 1, "common.cores_log2");
    one_of(FIELD(ne.op_mode), {ANE_OP_MODE_MAC, ANE_OP_MODE_MAX, ANE_OP_MODE_COPY});
    one_of(FIELD(ne.nonlinear), {ANE_NONLINEAR_NONE, ANE_NONLINEAR_RELU, ANE_NONLINEAR_TABLE});
    all_are(0, {FIELD(common.broadcast_width[0]), FIELD(common.broadcast_height[0]),
                FIELD(common.broadcast_channel[0]), FIELD(common.transpose_source[0]),
                FIELD(common.pe_transpose_result), FIELD(l2.source_relu[0])});
    if (task.ne.unit_weights)
        all_are(
            0, {FIELD(ne.palette), FIELD(ne.sparse), FIELD(ne.mask_only), FIELD(ne.channel_scale)});
    if (task.common.unicast) {
        not_zero({FIELD(common.unicast_channels)});
        require(task.common.out_channels * task.fan_in() <= task.common.in_channels,
                "common.out_channels {} times unicast_channels {} exceeds in_channels {}, which "
                "hangs the engine",
                task.common.out_channels, task.fan_in(), task.common.in_channels);
    }
    if (task.convolves())
        return check_convolution(task);
    check_pointwise(task);
    all_are(1, {FIELD(common.unicast), FIELD(ne.unit_weights)});
    all_are(0, {FIELD(ne.channel_bias), FIELD(common.small_source)});
    one_of(FIELD(ne.binary_point), {0, fp16_binary_point});
    if (task.ne.op_mode == ANE_OP_MODE_COPY)
        return one_of(FIELD(common.unicast_channels), {1});
    one_of(FIELD(ne.bias), {0});
    check_maximum(task);
}

void check_planar_operation(const Task& task) {
    if (task.source_count() == 1) {
        one_of(FIELD(pe.second_operand), {ANE_SECOND_OPERAND_NONE});
        one_of(FIELD(pe.op), {ANE_PE_OP_ADD, ANE_PE_OP_SQUARE_OF_SUM});
    } else {
        one_of(FIELD(pe.second_operand), {ANE_SECOND_OPERAND_SOURCE, ANE_SECOND_OPERAND_NEGATED});
        one_of(FIELD(pe.op), {ANE_PE_OP_ADD, ANE_PE_OP_MULTIPLY, ANE_PE_OP_MAX, ANE_PE_OP_MIN,
                              ANE_PE_OP_SQUARE_OF_SUM});
    }
    if (task.common.task_type == ANE_TASK_TYPE_GAIN_OFFSET)
        all_are(0, {FIELD(pe.op), FIELD(common.broadcast_width[1]),
                    FIELD(common.broadcast_height[1]), FIELD(common.broadcast_channel[1])});
    one_of(FIELD(pe.condition), {ANE_CONDITION_NONE, ANE_CONDITION_ABS});
    one_of(FIELD(pe.pre_scale), {half_one});
}

void check_planar_engine(const Task& task) {
    require(task.header.enabled_cores == 0,
            "common.task_type is {} with header.enabled_cores {}; a planar type hangs an NE task",
            task.common.task_type, task.header.enabled_cores);
    check_pointwise(task);
    equal(FIELD(common.out_channels), FIELD(common.in_channels));
    one_of(FIELD(common.ne_transpose_result), {0});
    require(task.common.patch_width_log2 >= min_patch_width_log2,
            "common.patch_width_log2 is {}, below the {} of any known planar task",
            task.common.patch_width_log2, min_patch_width_log2);
    at_most(FIELD(common.patch_width_log2), max_patch_log2);
    at_most(FIELD(common.patch_height_log2), max_patch_log2 - task.common.patch_width_log2);
    check_planar_operation(task);
    if (!task.reduces())
        return all_are(0, {FIELD(pe.reduction), FIELD(pe.post_function), FIELD(pe.epsilon)});
    one_of(FIELD(pe.reduction), {ANE_REDUCTION_SUM, ANE_REDUCTION_MAX});
    one_of(FIELD(pe.post_function),
           {ANE_POST_FUNCTION_NONE, ANE_POST_FUNCTION_RECIPROCAL, ANE_POST_FUNCTION_RSQRT});
    if (task.pe.reduction == ANE_REDUCTION_MAX)
        check_maximum(task);
}

void check_bar(const Task& task, Field enable, uint32_t bar) {
    follows(enable, 1, "a DMA transfer");
    require(task.bars.at(bar) % ANE_DMA_ALIGNMENT == 0, "BAR {} is {:#x}, not a multiple of {}",
            bar, task.bars.at(bar), ANE_DMA_ALIGNMENT);
}

void check_interleave(Field in_dma, Field in_l2) {
    not_zero({in_dma, in_l2});
    one_of(in_dma, {1, 2, 4, 8});
    equal(in_l2, in_dma);
}

/// One transfer's fields must agree on its element.
void check_element(Field format, Field in_memory, Field mode, Field l2_mode, Field truncate) {
    const bool fp16 = format.value == ANE_FORMAT_FP16;
    equal(in_memory, format);
    follows(mode, fp16, format.path);
    equal(l2_mode, mode);
    follows(truncate, fp16 ? fp16_truncate : 0, format.path);
}

void check_source(const Task& task, unsigned i) {
    one_of(ELEMENT(common.source_format, i), {ANE_FORMAT_UINT8, ANE_FORMAT_FP16});
    if (!task.source_operand(i).uses_dma())
        return;
    check_bar(task, ELEMENT(header.source_bar_enable, i), task.header.source_bar[i]);
    check_interleave(FIELD(source.interleave), FIELD(l2.source_interleave));
    check_element(ELEMENT(common.source_format, i), ELEMENT(source.memory_format, i),
                  FIELD(source.format_mode), FIELD(l2.source_dma_format),
                  ELEMENT(source.truncate, i));
}

void check_sources(const Task& task) {
    one_of(FIELD(l2.padding), {ANE_PADDING_ZERO, ANE_PADDING_NEGATIVE_INFINITY});
    one_of(FIELD(l2.source_type), {ANE_L2_TYPE_RESIDENT, ANE_L2_TYPE_KEPT, ANE_L2_TYPE_STREAMED});
    not_zero({FIELD(source.interleave)});
    if (task.source_count() == 1)
        one_of(FIELD(l2.second_source_streamed), {0});
    const bool first = task.l2.source_type != ANE_L2_TYPE_RESIDENT;
    const bool second = task.l2.second_source_streamed;
    const char* const cause = "l2.source_type with l2.second_source_streamed";
    const uint32_t with_second = first ? ANE_SOURCE_DMA_BOTH : ANE_SOURCE_DMA_SECOND_ONLY;
    follows(FIELD(source.enable), first || second, cause);
    follows(FIELD(common.source_dma), second ? with_second : uint32_t{ANE_SOURCE_DMA_NORMAL},
            cause);
    equal(FIELD(header.source_in_dram), FIELD(source.enable));
    if (first && (second || task.source_count() == 1))
        follows(FIELD(header.spill_consumer), 0, "a task with no source in L2");
    for (unsigned i = 0; i < task.source_count(); ++i)
        check_source(task, i);
}

void check_result(const Task& task) {
    one_of(FIELD(common.result_format), {ANE_FORMAT_UINT8, ANE_FORMAT_FP16});
    one_of(FIELD(l2.result_type), {ANE_L2_TYPE_RESIDENT, ANE_L2_TYPE_KEPT, ANE_L2_TYPE_STREAMED});
    not_zero({FIELD(result.interleave), FIELD(l2.result_interleave)});
    follows(FIELD(result.enable), task.l2.result_type != ANE_L2_TYPE_RESIDENT, "l2.result_type");
    equal(FIELD(header.result_in_dram), FIELD(result.enable));
    if (task.l2.result_type != ANE_L2_TYPE_STREAMED)
        follows(FIELD(l2.result_queue), 0, "l2.result_type");
    else
        follows(FIELD(header.spill_producer), 0, "l2.result_type");
    if (task.l2.result_queue)
        all_are(0, {FIELD(l2.result_channel_stride), FIELD(l2.result_row_stride),
                    FIELD(l2.result_depth_stride), FIELD(l2.result_group_stride)});
    if (!task.result.enable)
        return;
    check_bar(task, FIELD(header.result_bar_enable), task.header.result_bar);
    check_interleave(FIELD(result.interleave), FIELD(l2.result_interleave));
    equal(FIELD(result.queue), FIELD(l2.result_queue));
    check_element(FIELD(common.result_format), FIELD(result.memory_format),
                  FIELD(result.format_mode), FIELD(l2.result_dma_format), FIELD(result.truncate));
}

void check_kernel_dma(const Task& task) {
    if (task.kernel_dma.enable)
        check_bar(task, FIELD(header.kernel_bar_enable[0]), task.header.kernel_bar[0]);
    else
        all_are(0, {FIELD(header.kernel_bar_enable[0]), FIELD(header.has_dependency),
                    FIELD(ne.computed_kernel)});
    // Coefficients that no core takes might stall the DMA, or reach the next task.
    const size_t fed = task.kernel_dma.enable && task.has_coefficients() ? task.busy_cores() : 0;
    for (size_t core = fed; core < ANE_CORE_COUNT; ++core)
        follows(ELEMENT(kernel_dma.stream_enable, core), 0, "a core that takes no coefficients");
}

} // namespace

void check_settings(const Task& task) {
    one_of(FIELD(common.task_type),
           {ANE_TASK_TYPE_NE, ANE_TASK_TYPE_UNARY, ANE_TASK_TYPE_BINARY, ANE_TASK_TYPE_GAIN_OFFSET,
            ANE_TASK_TYPE_UNARY_REDUCE, ANE_TASK_TYPE_BINARY_REDUCE});
    check_dimensions(task);
    if (task.on_ne())
        check_neural_engine(task);
    else
        check_planar_engine(task);
    check_sources(task);
    check_result(task);
    check_kernel_dma(task);
    for (const Shape& shape : {task.input_shape(), task.output_shape()})
        bounded_product("a tensor", {shape.groups, shape.channels, shape.height, shape.width});
}

} // namespace ane::mock
