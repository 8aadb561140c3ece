// SPDX-License-Identifier: MIT
#include "libane/mock/datapath/task.hpp"

namespace ane::mock {
namespace {

/// The part of source `index` that the engine reads.
Shape read_shape(const Task& task, unsigned index) {
    Shape shape = task.input_shape();
    if (index == 1 && task.common.task_type == ANE_TASK_TYPE_GAIN_OFFSET)
        return {shape.groups, shape.channels, 2, 1};
    if (task.common.broadcast_channel[index])
        shape.channels = 1;
    if (task.common.broadcast_height[index])
        shape.height = 1;
    if (task.common.broadcast_width[index])
        shape.width = 1;
    return shape;
}

} // namespace

Layout::Axes Layout::sorted_axes(const Shape& shape) const {
    Axes axes{{{group_stride, shape.groups},
               {channel_stride, shape.channels},
               {row_stride, shape.height}}};
    std::sort(axes.begin(), axes.end());
    return axes;
}

bool Layout::nests(const Shape& shape, size_t row_bytes) const {
    size_t extent = row_bytes;
    for (const auto& [stride, count] : sorted_axes(shape)) {
        if (count > 1 && stride < extent)
            return false;
        extent += (count - 1) * stride;
    }
    return true;
}

unsigned Task::source_count() const {
    const bool two = common.task_type == ANE_TASK_TYPE_BINARY ||
                     common.task_type == ANE_TASK_TYPE_GAIN_OFFSET ||
                     common.task_type == ANE_TASK_TYPE_BINARY_REDUCE;
    return two ? 2 : 1;
}

Shape Task::output_shape() const {
    if (reduces())
        return {common.groups, common.out_channels, 1, 1};
    return {common.groups, common.out_channels, size_t{common.out_height} * common.upsample_y,
            size_t{common.out_width} * common.upsample_x};
}

Operand Task::source_operand(unsigned i) const {
    const Shape shape = read_shape(*this, i);
    const bool transposed = common.transpose_source[i];
    const uint32_t second_type =
        l2.second_source_streamed ? ANE_L2_TYPE_STREAMED : ANE_L2_TYPE_RESIDENT;
    return {
        .name = i == 0 ? "source 1" : "source 2",
        .l2_fields = i == 0 ? "l2.source_{}[0]" : "l2.source_{}[1]",
        .shape = transposed ? shape.transposed() : shape,
        .transposed = transposed,
        .format = common.source_format[i],
        .l2_type = i == 0 ? l2.source_type : second_type,
        .l2 = {l2.source_base[i], l2.source_group_stride[i], l2.source_channel_stride[i],
               l2.source_row_stride[i]},
        .dram = {size_t{bars.at(header.source_bar[i])} + source.base[i], source.group_stride[i],
                 source.plane_stride[i], source.row_stride[i], source.interleave},
    };
}

Operand Task::result_operand() const {
    const bool transposed = on_ne() ? common.ne_transpose_result : common.pe_transpose_result;
    return {
        .name = "the result",
        .l2_fields = "l2.result_{}",
        .shape = transposed ? output_shape().transposed() : output_shape(),
        .transposed = transposed,
        .format = common.result_format,
        .l2_type = l2.result_type,
        .l2 = {l2.result_base, l2.result_group_stride, l2.result_channel_stride,
               l2.result_row_stride},
        .dram = {size_t{bars.at(header.result_bar)} + result.base, result.group_stride,
                 result.plane_stride, result.row_stride, result.interleave},
    };
}

} // namespace ane::mock
