// SPDX-License-Identifier: MIT
// One pass, as its header and registers describe it.
#pragma once

#include "libane/mock/datapath/tensor.hpp"

namespace ane::mock {

/// A tensor's place in DRAM or L2, in bytes. In DRAM a "channel" is `interleave` channels.
struct Layout {
    size_t base = 0, group_stride = 0, channel_stride = 0, row_stride = 0;
    size_t interleave = 1;

    size_t row_address(size_t group, size_t channel, size_t y) const {
        return base + group * group_stride + channel * channel_stride + y * row_stride;
    }
    /// The address after the last of the rows of `shape`, each `row_bytes` long.
    size_t end(const Shape& shape, size_t row_bytes) const {
        return row_address(shape.groups - 1, shape.channels - 1, shape.height - 1) + row_bytes;
    }
    /// Whether the axes nest, in some order, so that no two rows share a byte.
    bool nests(const Shape& shape, size_t row_bytes) const;
};

/// A source or the result, as it is stored.
struct Operand {
    const char* name;
    Shape shape;
    bool transposed; ///< The engine sees it with channels and columns swapped.
    uint32_t format;
    uint32_t l2_type;
    Layout l2;
    Layout dram; ///< Its base includes the BAR.

    bool uses_dma() const { return l2_type != ANE_L2_TYPE_RESIDENT; }
    bool streamed() const { return l2_type == ANE_L2_TYPE_STREAMED; }
    size_t element_bytes() const { return format == ANE_FORMAT_FP16 ? sizeof(Half) : 1; }
    size_t row_bytes() const { return shape.width * element_bytes(); }
};

struct Task : ane_datapath {
    const ane_header& header;
    const Bars& bars;

    bool on_ne() const { return common.task_type == ANE_TASK_TYPE_NE; }
    bool convolves() const { return on_ne() && ne.op_mode == ANE_OP_MODE_MAC; }
    bool reduces() const {
        return common.task_type == ANE_TASK_TYPE_UNARY_REDUCE ||
               common.task_type == ANE_TASK_TYPE_BINARY_REDUCE;
    }
    unsigned source_count() const;
    size_t cores() const { return size_t{1} << common.cores_log2; }

    /// The window, with the taps that round it up to a multiple of the stride.
    size_t window_width() const { return align_up(common.kernel_width, common.stride_x); }
    size_t window_height() const { return align_up(common.kernel_height, common.stride_y); }
    /// The input channels that one output channel reads.
    size_t fan_in() const { return common.unicast ? common.unicast_channels : common.in_channels; }
    /// The results that one position of one channel yields.
    size_t subpixels() const { return size_t{common.upsample_x} * common.upsample_y; }

    Shape input_shape() const {
        return {common.groups, common.in_channels, common.in_height, common.in_width};
    }
    /// What the engine produces, before any transposition.
    Shape output_shape() const;
    Operand source_operand(unsigned index) const;
    Operand result_operand() const;
};

} // namespace ane::mock
