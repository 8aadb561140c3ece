// SPDX-License-Identifier: MIT
#include "libane/mock/datapath/rules.hpp"

namespace ane::mock {
namespace {

constexpr uint32_t max_kernel_width = 13;
constexpr uint32_t max_kernel_height = 29;
constexpr uint32_t max_cores_log2 = 4;
constexpr uint32_t max_ocg_log2 = 5;
constexpr uint32_t max_shape = 4;
constexpr uint32_t max_small_source = 8;
constexpr uint32_t fp16_binary_point = 28;

struct Field {
    const char* name;
    uint32_t value;
};

/// A field of `task`, with its name for the message.
#define FIELD(path) (Field{#path, task.path})

void one_of(Field field, std::initializer_list<uint32_t> known) {
    require(std::find(known.begin(), known.end(), field.value) != known.end(),
            "{} is {}, which has no known meaning in this task", field.name, field.value);
}

void all_are(uint32_t known, std::initializer_list<Field> fields) {
    for (const Field& field : fields)
        one_of(field, {known});
}

void not_zero(std::initializer_list<Field> fields) {
    for (const Field& field : fields)
        require(field.value != 0, "{} is 0, which hangs the engine", field.name);
}

void at_most(Field field, uint32_t limit) {
    require(field.value <= limit, "{} is {}, above the limit of {}", field.name, field.value,
            limit);
}

void follows(Field field, uint32_t expected, const char* from) {
    require(field.value == expected, "{} is {}, but {} calls for {}", field.name, field.value, from,
            expected);
}

void equal(Field field, Field other) {
    follows(field, other.value, other.name);
}

void check_dimensions(const Task& task) {
    not_zero({FIELD(common.in_width), FIELD(common.in_height), FIELD(common.in_depth),
              FIELD(common.in_channels), FIELD(common.out_width), FIELD(common.out_height),
              FIELD(common.out_depth), FIELD(common.out_channels), FIELD(common.groups),
              FIELD(common.tile_height), FIELD(common.kernel_width), FIELD(common.kernel_height),
              FIELD(common.stride_x), FIELD(common.stride_y), FIELD(common.upsample_x),
              FIELD(common.upsample_y)});
    all_are(1, {FIELD(common.in_depth), FIELD(common.out_depth), FIELD(common.kernel_depth),
                FIELD(common.stride_z), FIELD(common.upsample_z)});
    all_are(0, {FIELD(common.pad_front), FIELD(common.element_multiply),
                FIELD(common.context_switch_in), FIELD(common.context_switch_out)});
}

/// Only a convolution has a window.
void check_pointwise(const Task& task) {
    all_are(1, {FIELD(common.kernel_width), FIELD(common.kernel_height), FIELD(common.stride_x),
                FIELD(common.stride_y), FIELD(common.upsample_x), FIELD(common.upsample_y)});
    all_are(0, {FIELD(common.pad_left), FIELD(common.pad_top)});
    equal(FIELD(common.out_width), FIELD(common.in_width));
    equal(FIELD(common.out_height), FIELD(common.in_height));
}

void check_weight_format(const Task& task) {
    one_of(FIELD(ne.kernel_format), {ANE_FORMAT_FP16});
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
    if (task.ne.unit_weights)
        one_of(FIELD(ne.palette), {0});
    else
        check_weight_format(task);
}

void check_neural_engine(const Task& task) {
    require(task.common.patch_width_log2 == 0 && task.common.patch_height_log2 == 0,
            "common.patch_width_log2 or patch_height_log2 is not 0, which hangs an NE task");
    at_most(FIELD(common.cores_log2), max_cores_log2);
    at_most(FIELD(common.ocg_log2), max_ocg_log2);
    for (const Field& field :
         {FIELD(common.shape_min), FIELD(common.shape_preferred), FIELD(common.shape_max)})
        at_most(field, max_shape);
    follows(FIELD(header.enabled_cores), task.common.cores_log2 + 1, "common.cores_log2");
    one_of(FIELD(ne.op_mode), {ANE_OP_MODE_MAC, ANE_OP_MODE_MAX, ANE_OP_MODE_COPY});
    one_of(FIELD(ne.nonlinear), {ANE_NONLINEAR_NONE, ANE_NONLINEAR_RELU, ANE_NONLINEAR_TABLE});
    all_are(0, {FIELD(ne.matrix_bias), FIELD(ne.channel_scale), FIELD(ne.matrix_vector_bias),
                FIELD(ne.bias_shift), FIELD(ne.post_shift), FIELD(common.broadcast_width[0]),
                FIELD(common.broadcast_height[0]), FIELD(common.broadcast_channel[0]),
                FIELD(common.transpose_source[0]), FIELD(common.pe_transpose_result),
                FIELD(l2.source_relu[0])});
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
    all_are(0, {FIELD(ne.channel_bias), FIELD(ne.palette)});
    if (task.ne.op_mode == ANE_OP_MODE_COPY)
        one_of(FIELD(common.unicast_channels), {1});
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
    check_planar_operation(task);
    if (!task.reduces())
        return all_are(0, {FIELD(pe.reduction), FIELD(pe.post_function)});
    one_of(FIELD(pe.reduction), {ANE_REDUCTION_SUM, ANE_REDUCTION_MAX});
    one_of(FIELD(pe.post_function),
           {ANE_POST_FUNCTION_NONE, ANE_POST_FUNCTION_RECIPROCAL, ANE_POST_FUNCTION_RSQRT});
    // Apple always pairs the two. That a maximum may otherwise take in zeros is a guess.
    if (task.pe.reduction == ANE_REDUCTION_MAX)
        follows(FIELD(l2.padding), ANE_PADDING_NEGATIVE_INFINITY, "a reduction by maximum");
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

void check_source(const Task& task, unsigned i) {
    one_of({"common.source_format", task.common.source_format[i]},
           {ANE_FORMAT_UINT8, ANE_FORMAT_FP16});
    if (!task.source_operand(i).uses_dma())
        return;
    check_bar(task, {"header.source_bar_enable", task.header.source_bar_enable[i]},
              task.header.source_bar[i]);
    check_interleave(FIELD(source.interleave), FIELD(l2.source_interleave));
    follows({"source.memory_format", task.source.memory_format[i]}, task.common.source_format[i],
            "common.source_format");
    follows(FIELD(source.format_mode), task.common.source_format[i] == ANE_FORMAT_FP16,
            "common.source_format");
    equal(FIELD(l2.source_dma_format), FIELD(source.format_mode));
    all_are(0, {{"source.shift", task.source.shift[i]},
                {"source.offset_channel", task.source.offset_channel[i]},
                {"source.compare_vector", task.source.compare_vector[i]},
                FIELD(l2.source_compare_vector),
                FIELD(l2.source_offset_channel)});
    for (const uint32_t offset : task.source.pixel_offset)
        one_of({"source.pixel_offset", offset}, {0});
}

void check_sources(const Task& task) {
    one_of(FIELD(l2.padding), {ANE_PADDING_ZERO, ANE_PADDING_NEGATIVE_INFINITY});
    one_of(FIELD(l2.source_type), {ANE_L2_TYPE_RESIDENT, ANE_L2_TYPE_KEPT, ANE_L2_TYPE_STREAMED});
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
    for (unsigned i = 0; i < task.source_count(); ++i)
        check_source(task, i);
}

void check_result(const Task& task) {
    one_of(FIELD(common.result_format), {ANE_FORMAT_UINT8, ANE_FORMAT_FP16});
    one_of(FIELD(l2.result_type), {ANE_L2_TYPE_RESIDENT, ANE_L2_TYPE_KEPT, ANE_L2_TYPE_STREAMED});
    not_zero({FIELD(l2.result_interleave)});
    follows(FIELD(result.enable), task.l2.result_type != ANE_L2_TYPE_RESIDENT, "l2.result_type");
    equal(FIELD(header.result_in_dram), FIELD(result.enable));
    if (task.l2.result_type != ANE_L2_TYPE_STREAMED)
        follows(FIELD(l2.result_queue), 0, "l2.result_type");
    if (!task.result.enable)
        return;
    check_bar(task, FIELD(header.result_bar_enable), task.header.result_bar);
    check_interleave(FIELD(result.interleave), FIELD(l2.result_interleave));
    equal(FIELD(result.queue), FIELD(l2.result_queue));
    equal(FIELD(result.memory_format), FIELD(common.result_format));
    follows(FIELD(result.format_mode), task.common.result_format == ANE_FORMAT_FP16,
            "common.result_format");
    equal(FIELD(l2.result_dma_format), FIELD(result.format_mode));
    all_are(0, {FIELD(result.shift), FIELD(result.offset_channel), FIELD(result.compare_vector),
                FIELD(result.compare_vector_fill), FIELD(l2.result_compare_vector),
                FIELD(l2.result_offset_channel)});
}

void check_kernel_dma(const Task& task) {
    if (!task.kernel_dma.enable)
        return;
    check_bar(task, FIELD(header.kernel_bar_enable[0]), task.header.kernel_bar[0]);
    for (const uint32_t enable : task.kernel_dma.extra_enable)
        one_of({"kernel_dma.extra_enable", enable}, {0});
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
