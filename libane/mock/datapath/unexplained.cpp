// SPDX-License-Identifier: MIT
#include "libane/mock/datapath/unexplained.hpp"

#include "libane/mock/datapath/field.hpp"

namespace ane::mock {
namespace {

void check_header(const Task& task) {
    all_are(0, {FIELD(header.exceptions), FIELD(header.debug_exceptions), FIELD(header.skip),
                FIELD(header.kpc), FIELD(header.next_priority), FIELD(header.queue_disable),
                FIELD(header.next_bar)});
    equal(FIELD(header.switch_ready), FIELD(header.switch_enable));
    for (size_t i = 1; i < std::size(task.header.kernel_bar); ++i)
        all_are(0, {ELEMENT(header.kernel_bar, i), ELEMENT(header.kernel_bar_enable, i)});
}

void check_common(const Task& task) {
    all_are(0, {FIELD(common.pad_front), FIELD(common.element_multiply),
                FIELD(common.broadcast_depth[0]), FIELD(common.broadcast_depth[1]),
                FIELD(common.context_switch_in), FIELD(common.context_switch_out),
                FIELD(common.info_task_id), FIELD(common.info_queue)});
    one_of(FIELD(common.info_network_id), {0, 1});
    one_of(FIELD(common.power_category), {0, 1});
    one_of(FIELD(common.source_format[1]), {ANE_FORMAT_UINT8, ANE_FORMAT_FP16});
    if (!task.common.unicast)
        one_of(FIELD(common.unicast_channels), {1});
    if (task.source_count() == 1)
        all_are(0, {FIELD(common.broadcast_width[1]), FIELD(common.broadcast_height[1]),
                    FIELD(common.broadcast_channel[1]), FIELD(common.transpose_source[1]),
                    FIELD(l2.source_relu[1])});
}

void check_kernel_dma(const Task& task) {
    one_of(FIELD(kernel_dma.group_reuse), {0});
    for (size_t i = 0; i < ANE_CORE_COUNT; ++i) {
        all_are(0, {ELEMENT(kernel_dma.stream_crh, i), ELEMENT(kernel_dma.stream_prefetch, i)});
        one_of(ELEMENT(kernel_dma.stream_cache_hint, i), {0, 2});
    }
    for (size_t i = 0; i < std::size(task.kernel_dma.extra_enable); ++i) {
        all_are(0, {ELEMENT(kernel_dma.extra_enable, i), ELEMENT(kernel_dma.extra_base, i)});
        one_of(ELEMENT(kernel_dma.extra_cache_hint, i), {0, 2});
        one_of(ELEMENT(kernel_dma.extra_bytes, i), {0, ANE_DMA_ALIGNMENT});
    }
}

void check_tile_dma(const Task& task) {
    for (size_t i = 0; i < std::size(task.source.base); ++i) {
        all_are(0, {ELEMENT(source.crh, i), ELEMENT(source.shift, i),
                    ELEMENT(source.offset_channel, i), ELEMENT(source.compare_vector, i)});
        one_of(ELEMENT(source.dependency_mode, i), {0, 1});
        for (const Field& hint :
             {ELEMENT(source.cache_hint, i), ELEMENT(source.cache_hint_reuse, i),
              ELEMENT(source.cache_hint_no_reuse, i)})
            one_of(hint, {0, 2, 4, 12, 14});
    }
    for (size_t i = 0; i < std::size(task.source.pixel_offset); ++i)
        one_of(ELEMENT(source.pixel_offset, i), {0});
    all_are(0, {FIELD(result.crh), FIELD(result.bypass_end_of_write), FIELD(result.shift),
                FIELD(result.offset_channel), FIELD(result.compare_vector),
                FIELD(result.compare_vector_fill), FIELD(l2.source_compare_vector),
                FIELD(l2.source_offset_channel), FIELD(l2.result_compare_vector),
                FIELD(l2.result_offset_channel)});
    one_of(FIELD(result.cache_hint), {0, 3, 15});
    for (const Field& mode : {FIELD(source.format_mode), FIELD(result.format_mode),
                              FIELD(l2.source_dma_format), FIELD(l2.result_dma_format)})
        one_of(mode, {0, 1});
}

void check_cores(const Task& task) {
    all_are(0, {FIELD(ne.matrix_bias), FIELD(ne.matrix_vector_bias), FIELD(ne.bias_shift),
                FIELD(ne.post_shift)});
    if (!task.convolves() || task.ne.unit_weights)
        one_of(FIELD(ne.kernel_format), {0, ANE_FORMAT_FP16});
    if (!task.ne.palette)
        one_of(FIELD(ne.palette_bits), {0, 8});
    if (task.on_ne())
        return;
    // Only the planar block is known to be ignored by the other engine.
    all_are(0, {FIELD(common.unicast),     FIELD(common.small_source),
                FIELD(common.ocg_log2),    FIELD(common.cores_log2),
                FIELD(common.shape_min),   FIELD(common.shape_preferred),
                FIELD(common.shape_max),   FIELD(ne.kernel_format),
                FIELD(ne.palette),         FIELD(ne.sparse),
                FIELD(ne.group_reuse),     FIELD(ne.mask_only),
                FIELD(ne.computed_kernel), FIELD(ne.op_mode),
                FIELD(ne.unit_weights),    FIELD(ne.channel_bias),
                FIELD(ne.channel_scale),   FIELD(ne.binary_point),
                FIELD(ne.nonlinear),       FIELD(ne.bias),
                FIELD(ne.post_scale)});
}

} // namespace

void refuse_unexplained(const Task& task) {
    check_header(task);
    check_common(task);
    check_kernel_dma(task);
    check_tile_dma(task);
    check_cores(task);
}

} // namespace ane::mock
