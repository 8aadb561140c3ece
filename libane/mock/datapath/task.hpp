// SPDX-License-Identifier: MIT
// One pass, as its header and registers describe it.
#pragma once

#include "libane/mock/datapath/tensor.hpp"

#include <string>
#include <utility>

namespace ane::mock {

struct Extent {
    size_t begin = 0, end = 0;

    bool meets(const Extent& other) const { return begin < other.end && other.begin < end; }
};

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
    /// Calls `visit(extent)` for all that the rows cover, in as few pieces as the strides allow.
    template <typename Visit>
    void for_each_run(const Shape& shape, size_t row_bytes, const Visit& visit) const {
        Axes axes = sorted_axes(shape);
        for (auto& [stride, count] : axes)
            if (stride <= row_bytes)
                row_bytes += (std::exchange(count, 1) - 1) * stride;
        for (size_t k = 0; k < axes[2].second; ++k)
            for (size_t j = 0; j < axes[1].second; ++j)
                for (size_t i = 0; i < axes[0].second; ++i) {
                    const size_t begin =
                        base + i * axes[0].first + j * axes[1].first + k * axes[2].first;
                    visit(Extent{begin, begin + row_bytes});
                }
    }

    /// Each axis's stride and size, the smallest stride first.
    using Axes = std::array<std::pair<size_t, size_t>, 3>;
    Axes sorted_axes(const Shape& shape) const;
};

/// A source or the result, as it is stored.
struct Operand {
    const char* name;
    const char* l2_fields; ///< The pattern of its fields' names in the L2 block.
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
    std::string l2_field(const char* part) const {
        return fmt::format(fmt::runtime(l2_fields), part);
    }

    /// A line is one row in DRAM: of one channel, or of several interleaved.
    Shape lines() const {
        return {shape.groups, divide_up(shape.channels, dram.interleave), shape.height, 1};
    }
    size_t line_bytes() const { return align_up(row_bytes() * dram.interleave, ANE_DMA_ALIGNMENT); }

    /// Both cover whole units. The second is not for an operand that is streamed.
    template <typename Visit>
    void for_each_dram_run(const Visit& visit) const {
        dram.for_each_run(lines(), line_bytes(), visit);
    }
    template <typename Visit>
    void for_each_l2_run(const Visit& visit) const {
        l2.for_each_run(shape, align_up(row_bytes(), ANE_L2_ALIGNMENT), visit);
    }
};

struct Task : ane_datapath {
    const ane_header& header;
    const Bars& bars;
    uint32_t index; ///< In its job.
    const Guesses& guesses;

    bool on_ne() const { return common.task_type == ANE_TASK_TYPE_NE; }
    bool convolves() const { return on_ne() && ne.op_mode == ANE_OP_MODE_MAC; }
    bool reduces() const {
        return common.task_type == ANE_TASK_TYPE_UNARY_REDUCE ||
               common.task_type == ANE_TASK_TYPE_BINARY_REDUCE;
    }
    unsigned source_count() const;
    size_t cores() const { return size_t{1} << common.cores_log2; }
    /// Those that are dealt a channel.
    size_t busy_cores() const { return std::min<size_t>(cores(), common.out_channels); }
    bool has_coefficients() const {
        return on_ne() &&
               (!ne.unit_weights || ne.channel_bias || ne.nonlinear == ANE_NONLINEAR_TABLE);
    }

    /// The window, with the taps that round it up to a multiple of the stride.
    size_t window_width() const { return align_up(common.kernel_width, common.stride_x); }
    size_t window_height() const { return align_up(common.kernel_height, common.stride_y); }
    /// The input channels that one output channel reads.
    size_t fan_in() const { return common.unicast ? common.unicast_channels : common.in_channels; }
    /// The products in one sum.
    size_t taps() const { return fan_in() * window_height() * window_width(); }
    /// The groups that have coefficients of their own.
    size_t stored_groups() const { return ne.group_reuse ? 1 : common.groups; }
    /// The results that one position of one channel yields.
    size_t subpixels() const { return size_t{common.upsample_x} * common.upsample_y; }

    Shape input_shape() const {
        return {common.groups, common.in_channels, common.in_height, common.in_width};
    }
    /// What the engine produces, before any transposition.
    Shape output_shape() const;
    Operand source_operand(unsigned i) const;
    Operand result_operand() const;
    /// Where a core's coefficients lie in DRAM.
    Extent stream(size_t core) const {
        const size_t begin = size_t{bars.at(header.kernel_bar[0])} + kernel_dma.stream_base[core];
        return {begin, begin + kernel_dma.stream_bytes[core]};
    }
};

} // namespace ane::mock
