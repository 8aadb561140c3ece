// SPDX-License-Identifier: MIT
#include "libane/mock/datapath/forms.hpp"

#include "libane/mock/datapath/kernel_memory.hpp"
#include "libane/mock/datapath/table.hpp"
#include "libane/mock/datapath/tile_buffers.hpp"

namespace ane::mock {
namespace {

constexpr uint32_t work_unit_pixels = 128;

bool has_window(const Task& t) {
    return t.common.kernel_width * t.common.kernel_height > 1;
}

bool is_depthwise(const Task& t) {
    return t.convolves() && t.common.unicast && !t.ne.unit_weights;
}

bool is_strided(const Task& t) {
    return t.common.stride_y > 1;
}

bool is_wide(const Task& t) {
    return t.common.kernel_width > 3 && t.common.upsample_x == 1;
}

bool is_sparse(const Task& t) {
    return t.convolves() && t.ne.sparse;
}

bool is_computed(const Task& t) {
    return t.convolves() && t.ne.computed_kernel;
}

bool rectifies(const Task& t) {
    return t.ne.nonlinear == ANE_NONLINEAR_RELU;
}

bool looks_up(const Task& t) {
    return t.on_ne() && t.ne.nonlinear == ANE_NONLINEAR_TABLE;
}

bool scales(const Task& t) {
    return t.ne.post_scale != half_one;
}

size_t round_channels(const Task& t) {
    return t.cores() << t.common.ocg_log2;
}

/// Whether some core's share of a round is above `least` channels, and no multiple of 4.
bool has_odd_share(const Task& t, size_t least) {
    const size_t last = (t.common.out_channels - 1) % round_channels(t) + 1;
    const size_t first = std::min<size_t>(t.common.out_channels, round_channels(t));
    return std::ranges::any_of(
        std::array{first / t.cores(), last / t.cores(), divide_up(last, t.cores())},
        [&](size_t share) { return share > least && share % 4 != 0; });
}

bool has_strips(const Task& t) {
    return t.common.out_width >
           (t.on_ne() ? work_unit_pixels >> t.common.shape_min : 1U << t.common.patch_width_log2);
}

bool has_tiles(const Task& t) {
    return t.common.tile_height < t.common.out_height;
}

ane_table first_table(const KernelMemories& memories) {
    TableWords words;
    std::memcpy(words.data(), memories.stream(0).data(), sizeof words);
    ane_table table;
    ane_table_unpack(&table, words.data());
    return table;
}

bool is_indexed(const Task& t) {
    return t.convolves() && t.ne.palette && !t.ne.mask_only;
}

bool palettes_differ(const Task& t, const KernelMemories& memories) {
    const auto palette = [&](size_t core) {
        return memories.stream(core).subspan(looks_up(t) ? ANE_TABLE_BYTES : 0,
                                             sizeof(Half) << t.ne.palette_bits);
    };
    for (size_t core = 1; core < t.busy_cores(); ++core)
        if (!std::ranges::equal(palette(core), palette(0)))
            return true;
    return false;
}

template <typename Test>
bool any_source(const Task& t, const Test& test) {
    return test(t.source_operand(0), 0) || (t.source_count() > 1 && test(t.source_operand(1), 1));
}

bool is_broadcast(const Task& t, unsigned i) {
    return t.common.broadcast_width[i] || t.common.broadcast_height[i] ||
           t.common.broadcast_channel[i];
}

bool is_constant(const Task& t, unsigned i) {
    return i < t.source_count() && t.source_operand(i).uses_dma() &&
           t.header.source_bar[i] == ANE_BAR_CONSTANTS;
}

bool reads_l2(const Task& t) {
    return any_source(t, [](const Operand& source, unsigned) { return !source.uses_dma(); });
}

bool is_inside_l2_chain(const Task& t) {
    if (t.source_count() == 2)
        return !t.source.enable;
    return (t.convolves() || t.reduces()) && !t.result.enable;
}

bool reads_ring(const Task& t) {
    return any_source(t, [](const Operand& source, unsigned) {
        return !source.uses_dma() && source.shape.channels > 1 && source.shape.height > 1 &&
               source.l2.row_stride < source.l2.channel_stride;
    });
}

bool is_skewed(const Task& t) {
    return any_source(t, [](const Operand& source, unsigned) {
        return source.streamed() &&
               source.l2.row_stride > source.shape.channels * source.l2.channel_stride;
    });
}

bool streams_broadcast(const Task& t) {
    return any_source(t, [&](const Operand& source, unsigned i) {
        return source.uses_dma() && is_broadcast(t, i);
    });
}

bool waits_for_all(const ane_l2& l2) {
    return l2.source_after_ne_source && l2.source_after_ne_result && l2.source_after_pe_source &&
           l2.source_after_pe_result;
}

#define FORM(name, failure, test)                                                                  \
    Form {                                                                                         \
#name, Form::Failure::failure,                                                             \
            [](const Task& t,                                                                      \
               [[maybe_unused]] const KernelMemories& memories) -> bool { return test; }           \
    }

constexpr std::array all_forms = {
    // Windows.
    FORM(oblong_kernel, Garbled,
         t.common.kernel_width != t.common.kernel_height && t.subpixels() == 1),
    FORM(wide_kernel, Hangs, is_wide(t)),
    FORM(tall_kernel, Hangs, t.common.kernel_height > 9),
    FORM(strided_wide_kernel, Garbled, is_wide(t) && is_strided(t)),
    FORM(row_stride, Garbled, t.common.stride_y > t.common.stride_x),
    FORM(upsampling, Garbled, t.subpixels() > 1),
    FORM(column_stride, Garbled, t.common.stride_x > t.common.stride_y && t.subpixels() == 1),
    FORM(uneven_padding, Garbled, t.common.pad_left != (t.common.kernel_width - 1) / 2),
    // What follows them.
    FORM(bias_table, Garbled, looks_up(t) && t.ne.channel_bias),
    FORM(depthwise_relu, Garbled, is_depthwise(t) && rectifies(t)),
    FORM(depthwise_table, Garbled, is_depthwise(t) && looks_up(t)),
    FORM(depthwise_scale, Garbled, is_depthwise(t) && scales(t)),
    FORM(depthwise_transpose, Hangs, is_depthwise(t) && t.common.ne_transpose_result),
    FORM(strided_relu, Garbled, is_strided(t) && rectifies(t)),
    FORM(strided_table, Hangs, is_strided(t) && looks_up(t)),
    FORM(strided_scale, Garbled, is_strided(t) && scales(t)),
    FORM(strided_transpose, Hangs, is_strided(t) && t.common.ne_transpose_result),
    FORM(window_transpose, Hangs, has_window(t) && t.common.ne_transpose_result),
    FORM(elementwise_transpose, Garbled, t.common.pe_transpose_result && !t.reduces()),
    FORM(rectified_ops, Garbled, !t.on_ne() && t.pe.relu && t.pe.op != ANE_PE_OP_ADD),
    FORM(inverse_rms, Garbled,
         t.reduces() && t.pe.op == ANE_PE_OP_SQUARE_OF_SUM && t.pe.post_function),
    FORM(table_lines, Garbled,
         looks_up(t) && first_table(memories).exponent == ANE_TABLE_POINT_EXPONENT),
    FORM(table_modes, Garbled, looks_up(t) && first_table(memories).mode > ANE_TABLE_MODE_CENTRED),
    // Streams.
    FORM(uneven_round, Garbled,
         t.convolves() && t.common.out_channels > t.cores() &&
             t.common.out_channels % t.cores() != 0),
    FORM(sparse_padding, Hangs, is_sparse(t) && has_odd_share(t, 0)),
    FORM(odd_sparse_runs, Hangs, is_sparse(t) && has_odd_share(t, 2)),
    FORM(small_source, Garbled, t.common.small_source),
    FORM(small_sparse, Hangs, t.common.small_source&& is_sparse(t)),
    FORM(kernel_memory, Hangs,
         t.kernel_dma.enable&& has_several_work_units(t) &&
             t.kernel_dma.stream_bytes[0] > ANE_KERNEL_MEMORY_BYTES / 2),
    FORM(long_stream, Hangs,
         t.kernel_dma.enable&& t.kernel_dma.stream_bytes[0] > ANE_KERNEL_MEMORY_BYTES),
    FORM(int8_weights, Garbled, t.convolves() && t.ne.kernel_format == ANE_FORMAT_INT8),
    FORM(indexed_weights, Garbled, is_indexed(t)),
    FORM(core_palettes, Garbled, is_indexed(t) && palettes_differ(t, memories)),
    FORM(channel_scales, Garbled, t.convolves() && t.ne.channel_scale),
    FORM(dense_stride, Hangs,
         t.convolves() && !t.ne.sparse && t.subpixels() == 1 &&
             t.common.stride_x * t.common.stride_y > 1),
    FORM(computed_kernel, Garbled, is_computed(t)),
    FORM(kernel_interleave, Garbled, is_computed(t) && t.common.ocg_log2 == 0),
    FORM(kernel_rounds, Garbled, is_computed(t) && t.common.out_channels > round_channels(t)),
    FORM(kernel_groups, Garbled, is_computed(t) && t.common.groups > 1),
    // The walk through a tensor.
    FORM(strips, Hangs, t.on_ne() && has_strips(t)),
    FORM(planar_strips, Hangs, !t.on_ne() && has_strips(t)),
    FORM(tiles, Garbled, has_tiles(t)),
    FORM(tiled_strips, Garbled, has_tiles(t) && has_strips(t)),
    FORM(narrow_units, Hangs, t.on_ne() && !t.common.small_source && t.common.shape_min > 0),
    FORM(long_axes, Garbled, std::max(t.common.in_width, t.common.in_height) > 8192),
    FORM(tile_skew, Garbled, is_skewed(t)),
    FORM(buffered_result, Hangs, t.result_operand().streamed() && !t.l2.result_queue),
    // Operands.
    FORM(top_of_l2, Garbled, t.l2.source_base[0] >= ANE_L2_BYTES / 4 * 3),
    FORM(l2_resident, Garbled, reads_l2(t)),
    FORM(l2_chains, Garbled, is_inside_l2_chain(t)),
    FORM(single_wait, Garbled, reads_l2(t) && !t.l2.source_dependent && !waits_for_all(t.l2)),
    FORM(dependent, Hangs, t.l2.source_dependent),
    FORM(in_place, Garbled,
         !t.source_operand(0).streamed() && t.l2.source_base[0] == t.l2.result_base),
    FORM(l2_ring, Garbled, reads_ring(t)),
    FORM(kept_source, Hangs, t.l2.source_type == ANE_L2_TYPE_KEPT),
    FORM(kept_result, Hangs, t.l2.result_type == ANE_L2_TYPE_KEPT),
    FORM(dram_dependency, Garbled, t.source.enable&& t.source.dependency_mode[0]),
    FORM(second_dependency, Garbled, t.l2.second_source_streamed&& t.source.dependency_mode[0]),
    FORM(constant_source, Garbled, is_constant(t, 0)),
    FORM(second_constant, Garbled, is_constant(t, 1)),
    FORM(broadcast, Garbled, is_broadcast(t, 0) || is_broadcast(t, 1)),
    FORM(first_broadcast, Garbled, t.common.broadcast_height[0]),
    FORM(streamed_broadcast, Hangs, streams_broadcast(t)),
};
static_assert(all_forms.size() <= 8 * sizeof(Guesses::failing_forms));

} // namespace

std::span<const Form> forms() {
    return all_forms;
}

void apply_failing_forms(const Task& task, const KernelMemories& memories, Tensor& result) {
    for (uint64_t left = task.guesses.failing_forms; left != 0; left &= left - 1) {
        const Form& form = all_forms.at(std::countr_zero(left));
        if (!form.includes(task, memories))
            continue;
        require(form.failure != Form::Failure::Hangs, "the switch {} makes this form hang",
                form.name);
        for (Half& value : std::span(result.data(), result.shape().size()))
            value += 1 << half_fraction_bits;
    }
}

} // namespace ane::mock
