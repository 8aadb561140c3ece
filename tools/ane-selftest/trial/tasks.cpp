// SPDX-License-Identifier: MIT
#include "tools/ane-selftest/trial/tasks.hpp"

#include "compiler/support/arithmetic.hpp"

#include <algorithm>
#include <bit>

namespace ane::selftest {
namespace {

using target::Descriptor;

constexpr int all_cores_log2 = 4;
constexpr int work_unit_log2 = 7;
constexpr int tallest_unit_log2 = 4;
constexpr int narrowest_patch_log2 = 4, widest_patch_log2 = 9, patch_area_log2 = 8;
constexpr uint32_t small_source_size = 8;
constexpr uint32_t fp16_binary_point = 28;
constexpr uint32_t no_palette_bits = 8;

Descriptor pointwise_task(const Shape& in, const Shape& out) {
    Descriptor task;
    ane_common& common = task.registers.common;
    common.groups = in.groups;
    common.in_channels = in.channels;
    common.in_height = in.rows;
    common.in_width = in.columns;
    common.out_channels = out.channels;
    common.out_height = out.rows;
    common.out_width = out.columns;
    common.in_depth = common.out_depth = common.unicast_channels = 1;
    common.kernel_width = common.kernel_height = common.kernel_depth = 1;
    common.stride_x = common.stride_y = common.stride_z = 1;
    common.upsample_x = common.upsample_y = common.upsample_z = 1;
    task.registers.ne.palette_bits = no_palette_bits;
    task.registers.ne.unknown_20 = 1;
    return task;
}

Descriptor core_task(const Shape& in, const Shape& out, const Finish& finish, const Walk& walk) {
    Descriptor task = pointwise_task(in, out);
    ane_common& common = task.registers.common;
    common.info_network_id = 1;
    common.ne_transpose_result = finish.transposed;
    common.cores_log2 =
        std::min(all_cores_log2, ceil_log2(finish.transposed ? out.columns : out.channels));
    task.header.enabled_cores = common.cores_log2 + 1;
    common.shape_max =
        std::clamp(std::min(work_unit_log2 - ceil_log2(out.columns), ceil_log2(out.rows)), 0,
                   tallest_unit_log2);
    common.shape_min = common.shape_preferred = walk.narrow ? common.shape_max : 0;

    ane_ne& ne = task.registers.ne;
    ne.kernel_format = ANE_FORMAT_FP16;
    ne.binary_point = fp16_binary_point;
    ne.bias = to_half(finish.shared_bias);
    ne.post_scale = to_half(finish.scale);
    if (finish.relu || finish.table)
        ne.nonlinear = finish.table ? ANE_NONLINEAR_TABLE : ANE_NONLINEAR_RELU;
    return task;
}

void set_window(ane_common& common, const Kernel& kernel) {
    common.kernel_height = kernel.rows;
    common.kernel_width = kernel.columns;
    common.stride_y = kernel.row_stride;
    common.stride_x = kernel.column_stride;
    common.pad_top = (kernel.rows - 1) / 2;
    common.pad_left = (kernel.columns - 1) / 2;
    common.upsample_x = kernel.upsampling;
}

void set_storage(ane_ne& ne, const Kernel& kernel) {
    ne.channel_scale = kernel.scales != nullptr;
    if (kernel.storage == Kernel::Storage::Int8)
        ne.kernel_format = ANE_FORMAT_INT8;
    ne.palette = kernel.storage == Kernel::Storage::Indexed;
    if (ne.palette)
        ne.palette_bits = kernel.index_bits;
}

Shape swapped_if(bool transposed, const Shape& shape) {
    return transposed ? shape.transposed() : shape;
}

Shape full_shape(const std::vector<Tensor>& sources) {
    return std::ranges::max(sources, {}, [](const Tensor& t) { return t.shape.size(); }).shape;
}

uint32_t planar_type(const Planar& work, bool binary) {
    if (work.gain_offset)
        return ANE_TASK_TYPE_GAIN_OFFSET;
    if (work.reduction)
        return binary ? ANE_TASK_TYPE_BINARY_REDUCE : ANE_TASK_TYPE_UNARY_REDUCE;
    return binary ? ANE_TASK_TYPE_BINARY : ANE_TASK_TYPE_UNARY;
}

ane_pe planar_block(const Planar& work, bool binary) {
    ane_pe pe = {};
    pe.reduction = work.reduction.value_or(0);
    pe.op = work.op;
    pe.relu = work.relu;
    pe.condition = work.absolute ? ANE_CONDITION_ABS : ANE_CONDITION_NONE;
    pe.post_function = work.post_function;
    if (binary)
        pe.second_operand = work.subtracts ? ANE_SECOND_OPERAND_NEGATED : ANE_SECOND_OPERAND_SOURCE;
    pe.bias = to_half(work.bias);
    pe.scale = to_half(work.scale);
    pe.epsilon = to_half(work.epsilon);
    pe.pre_scale = to_half(1);
    pe.final_scale = std::bit_cast<uint32_t>(work.final_scale);
    return pe;
}

} // namespace

Descriptor& copy(Trial& trial, const Tensor& from, const Tensor& to, const Finish& finish,
                 const Walk& walk) {
    Descriptor task = core_task(from.shape, swapped_if(finish.transposed, to.shape), finish, walk);
    task.registers.ne.op_mode = ANE_OP_MODE_COPY;
    task.registers.ne.unit_weights = task.registers.common.unicast = 1;
    load_streams(trial, task, {}, finish.table);
    return add_task(trial, task, {from}, to, walk);
}

Descriptor& convolve(Trial& trial, const Tensor& from, const Tensor& to, const Kernel& kernel,
                     const Finish& finish, const Walk& walk) {
    Shape out = swapped_if(finish.transposed, to.shape);
    out.columns /= kernel.upsampling;
    Descriptor task = core_task(from.shape, out, finish, walk);
    ane_common& common = task.registers.common;
    set_window(common, kernel);
    common.unicast = kernel.depthwise;
    common.small_source =
        kernel.upsampling == 1 && std::max(out.rows, out.columns) <= small_source_size;
    if (common.small_source)
        common.shape_min = common.shape_preferred = common.shape_max = tallest_unit_log2;
    if (kernel.computed)
        common.ocg_log2 = ceil_log2(kernel.computed->interleave);
    else if (!kernel.depthwise)
        common.ocg_log2 = std::clamp(ceil_log2(out.channels) - all_cores_log2, 0,
                                     common.small_source && !finish.transposed ? 5 : 4);
    task.registers.ne.sparse = kernel.is_sparse();
    task.registers.ne.channel_bias = kernel.bias != nullptr;
    set_storage(task.registers.ne, kernel);
    load_streams(trial, task, kernel, finish.table);
    return add_task(trial, task, {from}, to, walk);
}

Descriptor& planar(Trial& trial, const std::vector<Tensor>& from, const Tensor& to,
                   const Planar& work, const Walk& walk) {
    const Shape shape = full_shape(from);
    Descriptor task = pointwise_task(shape, shape);
    ane_common& common = task.registers.common;
    common.task_type = planar_type(work, from.size() > 1);
    common.pe_transpose_result = work.transposed;
    const int width = std::clamp(ceil_log2(shape.columns), narrowest_patch_log2, widest_patch_log2);
    common.patch_width_log2 = width;
    common.patch_height_log2 =
        std::min(ceil_log2(shape.rows), std::max(0, patch_area_log2 - width));
    for (size_t i = 0; i < from.size() && !work.gain_offset; ++i) {
        common.broadcast_channel[i] = from[i].shape.channels != shape.channels;
        common.broadcast_height[i] = from[i].shape.rows != shape.rows;
        common.broadcast_width[i] = from[i].shape.columns != shape.columns;
    }
    task.registers.pe = planar_block(work, from.size() > 1);
    if (work.reduction == ANE_REDUCTION_MAX)
        task.registers.l2.padding = ANE_PADDING_NEGATIVE_INFINITY;
    return add_task(trial, task, from, to, walk);
}

Descriptor& copy_out(Trial& trial, const Tensor& from, const Finish& finish, const Walk& walk) {
    return copy(trial, from, trial.output(swapped_if(finish.transposed, from.shape)), finish, walk);
}

Descriptor& convolve_out(Trial& trial, const Tensor& from, uint32_t channels, const Kernel& kernel,
                         const Finish& finish, const Walk& walk) {
    const Shape out = {channels, from.shape.rows / kernel.row_stride,
                       from.shape.columns / kernel.column_stride * kernel.upsampling,
                       from.shape.groups};
    return convolve(trial, from, trial.output(swapped_if(finish.transposed, out)), kernel, finish,
                    walk);
}

Descriptor& planar_out(Trial& trial, const std::vector<Tensor>& from, const Planar& work,
                       const Walk& walk) {
    Shape out = full_shape(from);
    if (work.reduction)
        out.rows = out.columns = 1;
    return planar(trial, from, trial.output(swapped_if(work.transposed, out)), work, walk);
}

Tensor stage(Trial& trial, const Tensor& from) {
    const Tensor staged = trial.resident(from.shape);
    copy(trial, from, staged);
    return staged;
}

} // namespace ane::selftest
