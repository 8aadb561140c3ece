// SPDX-License-Identifier: MIT
#include "compiler/emit/blocks.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/error.hpp"
#include "compiler/target/tiling.hpp"

#include <algorithm>

namespace ane::emit {

using namespace target;

namespace {

constexpr uint32_t sixteen_bit_elements = 1;
constexpr uint32_t fp16_truncate = 3;

struct CacheHints {
    uint32_t plain, reuse, no_reuse;
};
constexpr CacheHints idle_hints = {2, 2, 2};
constexpr CacheHints given_hints = {2, 14, 12};
constexpr CacheHints computed_hints = {14, 14, 14};
constexpr uint32_t output_hint = 3;
constexpr uint32_t scratch_hint = 15;

struct DmaStrides {
    uint32_t row, plane, depth, group;
};

/// The hardware ignores the stride of an axis of size 1; it gets that of a packed surface.
DmaStrides dma_strides(View view) {
    view.sizes[Channel] = ceil_div(view.sizes[Channel], view.interleave);
    view.strides[Channel] *= view.interleave;
    int64_t covered =
        align_up(view.sizes[Column] * view.interleave * element_bytes, ANE_DMA_ALIGNMENT);
    const auto next = [&](Axis axis) {
        const int64_t stride = view.sizes[axis] > 1 ? view.strides[axis] : covered;
        covered = std::min(std::max(covered, stride * view.sizes[axis]), address_space_bytes);
        return static_cast<uint32_t>(stride);
    };
    const uint32_t row = next(Row);
    const uint32_t plane = next(Channel);
    const auto depth = static_cast<uint32_t>(covered);
    return {row, plane, depth, next(Group)};
}

struct L2Geometry {
    uint32_t base, channel, row, depth, group;
};

L2Geometry l2_geometry(const Buffer& buffer, const View& view, const TileBuffer& tile) {
    ensure(view.sizes[Column] == 1 || view.strides[Column] == view.interleave * element_bytes,
           "columns are adjacent, as no field has their stride");
    if (buffer.kind != Buffer::Kind::L2) {
        const auto depth = uint32_t(view.sizes[Channel] * tile.channel_stride);
        return {uint32_t(tile.address), uint32_t(tile.channel_stride), uint32_t(tile.row_stride),
                depth, depth};
    }
    // Strides that the hardware ignores get those of a packed tensor, as far as the field allows.
    const auto ignored = [](int64_t packed_stride) {
        return uint32_t(std::min<int64_t>(packed_stride, ANE_L2_BYTES - ANE_L2_ALIGNMENT));
    };
    const auto stride = [&](Axis axis, int64_t packed_stride) {
        return view.sizes[axis] > 1 ? uint32_t(view.strides[axis]) : ignored(packed_stride);
    };
    const PerAxis packed = l2_strides(view.sizes);
    return {uint32_t(buffer.address + view.offset), stride(Channel, packed[Channel]),
            stride(Row, packed[Row]), ignored(packed[Group]), stride(Group, 0)};
}

void set_hints(ane_source& dma, size_t source, const CacheHints& hints) {
    dma.cache_hint[source] = hints.plain;
    dma.cache_hint_reuse[source] = hints.reuse;
    dma.cache_hint_no_reuse[source] = hints.no_reuse;
}

void load_source(const Buffer& buffer, const View& view, size_t index, Descriptor& descriptor) {
    descriptor.header.source_in_dram = 1;
    descriptor.header.source_bar[index] = buffer.bar;
    descriptor.header.source_bar_enable[index] = 1;

    ane_source& dma = descriptor.registers.source;
    const bool computed =
        buffer.kind != Buffer::Kind::Input && buffer.kind != Buffer::Kind::Constant;
    dma.enable = 1;
    // Apple declares this hazard only beside the enable, which covers both sources.
    dma.dependency_mode[0] |= computed;
    set_hints(dma, index, computed ? computed_hints : given_hints);
    dma.format_mode = sixteen_bit_elements;
    dma.truncate[index] = fp16_truncate;
    dma.memory_format[index] = ANE_FORMAT_FP16;
    const DmaStrides strides = dma_strides(view);
    dma.base[index] = buffer.address + view.offset;
    dma.row_stride[index] = strides.row;
    dma.plane_stride[index] = strides.plane;
    dma.depth_stride[index] = strides.depth;
    dma.group_stride[index] = strides.group;
}

void describe_sources(const Chain& chain, const Task& pass, Descriptor& descriptor) {
    ane_datapath& registers = descriptor.registers;
    ane_l2& l2 = registers.l2;
    registers.source.interleave = registers.source.unknown_40 = 1;
    set_hints(registers.source, 0, idle_hints);
    set_hints(registers.source, 1, idle_hints);
    std::array<bool, 2> streamed = {};
    for (size_t index = 0; index < pass.sources.size(); ++index) {
        const View& view = pass.sources[index];
        const Buffer& buffer = chain.buffers[view.buffer];
        streamed.at(index) = !chain.in_l2(view);
        if (streamed.at(index))
            load_source(buffer, view, index, descriptor);
        const View& in_l2 = pass.kept ? *pass.kept : view;
        const L2Geometry geometry =
            l2_geometry(chain.buffers[in_l2.buffer], in_l2, pass.tiling.sources.at(index));
        l2.source_base[index] = geometry.base;
        l2.source_channel_stride[index] = geometry.channel;
        l2.source_row_stride[index] = geometry.row;
        l2.source_depth_stride[index] = geometry.depth;
        l2.source_group_stride[index] = geometry.group;
    }
    l2.source_type = pass.kept     ? ANE_L2_TYPE_KEPT
                     : streamed[0] ? ANE_L2_TYPE_STREAMED
                                   : ANE_L2_TYPE_RESIDENT;
    l2.second_source_streamed = streamed[1];
    registers.common.source_dma = !streamed[1]  ? ANE_SOURCE_DMA_NORMAL
                                  : streamed[0] ? ANE_SOURCE_DMA_BOTH
                                                : ANE_SOURCE_DMA_SECOND_ONLY;
    descriptor.header.spl = std::ranges::count(streamed, true) == std::ssize(pass.sources);
}

void store_result(const Buffer& buffer, const Task& pass, Descriptor& descriptor) {
    ane_header& header = descriptor.header;
    header.result_in_dram = header.result_bar_enable = 1;
    header.result_bar = buffer.bar;

    ane_result& dma = descriptor.registers.result;
    dma.enable = dma.queue = descriptor.registers.l2.result_queue = 1;
    if (buffer.kind == Buffer::Kind::Scratch)
        dma.cache_hint = scratch_hint;
    dma.format_mode = sixteen_bit_elements;
    dma.truncate = fp16_truncate;
    dma.memory_format = ANE_FORMAT_FP16;
    dma.zero_pad_first = dma.zero_pad_last = 1;
    const DmaStrides strides = dma_strides(pass.stored_result());
    dma.base = buffer.address + pass.result.offset;
    dma.row_stride = strides.row;
    dma.plane_stride = strides.plane;
    dma.depth_stride = strides.depth;
    dma.group_stride = strides.group;
}

void describe_result(const Chain& chain, const Task& pass, Descriptor& descriptor) {
    const Buffer& buffer = chain.buffers[pass.result.buffer];
    descriptor.registers.result.cache_hint = output_hint;
    ane_l2& l2 = descriptor.registers.l2;
    descriptor.registers.result.interleave = l2.result_interleave = pass.result.interleave;
    const L2Geometry geometry = l2_geometry(buffer, pass.stored_result(), pass.tiling.result);
    l2.result_base = geometry.base;
    l2.result_channel_stride = geometry.channel;
    l2.result_row_stride = geometry.row;
    l2.result_depth_stride = geometry.depth;
    l2.result_group_stride = geometry.group;
    l2.result_type = chain.in_l2(pass.result) ? ANE_L2_TYPE_RESIDENT : ANE_L2_TYPE_STREAMED;
    if (!chain.in_l2(pass.result))
        store_result(buffer, pass, descriptor);
}

} // namespace

void describe_movement(const Chain& chain, const Task& pass, Descriptor& descriptor) {
    describe_sources(chain, pass, descriptor);
    describe_result(chain, pass, descriptor);

    ane_l2& l2 = descriptor.registers.l2;
    l2.source_dma_format = descriptor.registers.source.format_mode;
    l2.result_dma_format = sixteen_bit_elements;
    l2.source_interleave = 1;
    // Waiting for every earlier use of L2 is the setting that has run on silicon.
    l2.source_after_ne_source = l2.source_after_ne_result = 1;
    l2.source_after_pe_source = l2.source_after_pe_result = 1;
    l2.result_after_ne_source = l2.result_after_ne_result = 1;
    l2.result_after_pe_source = l2.result_after_pe_result = 1;
}

} // namespace ane::emit
