// SPDX-License-Identifier: MIT
#include "tests/libane/datapath/rig.hpp"

#include <cstring>
#include <hwy/targets.h>

#include "tests/support/unit.hpp"

namespace rig {
namespace {

/// The tile buffers lie above what the tests keep in L2.
constexpr uint32_t source_buffer[] = {0x40000, 0x100000};
constexpr uint32_t result_buffer = 0x1c0000;

constexpr uint32_t block_addresses[] = {
    ANE_KERNEL_DMA_ADDRESS, ANE_COMMON_ADDRESS, ANE_SOURCE_ADDRESS, ANE_L2_ADDRESS,
    ANE_PE_ADDRESS,         ANE_NE_ADDRESS,     ANE_RESULT_ADDRESS};

const char* target_name = "the best target";

struct Strides {
    uint32_t row, plane, group;
};

Strides in_dram(Dims dims) {
    const uint32_t row = align(2 * dims.width, ANE_DMA_ALIGNMENT);
    return {row, row * dims.height, row * dims.height * dims.channels};
}

Strides in_l2(Dims dims) {
    const uint32_t channel = align(2 * dims.width, ANE_L2_ALIGNMENT);
    return {channel * dims.channels, channel, channel * dims.channels * dims.height};
}

} // namespace

uint8_t* Memory::locate(uint32_t address, size_t bytes) {
    const uint32_t bar = address / bar_spacing, offset = address % bar_spacing;
    if (bar >= buffers.size() || offset + bytes > buffers[bar].size())
        throw ane::mock::Fault("unmapped address " + std::to_string(address));
    return buffers[bar].data() + offset;
}

void Memory::read(uint32_t address, std::span<std::byte> into) {
    std::memcpy(into.data(), locate(address, into.size()), into.size());
}

void Memory::write(uint32_t address, std::span<const std::byte> from) {
    std::memcpy(locate(address, from.size()), from.data(), from.size());
}

Bits Memory::halves(uint32_t bar, size_t count) const {
    Bits values(count);
    std::memcpy(values.data(), buffers[bar].data(), 2 * count);
    return values;
}

Rig::Rig(unsigned threads) : ane_datapath{}, datapath(threads) {
    for (uint32_t bar = 0; bar < ANE_BAR_COUNT; ++bar)
        bars[bar] = bar * Memory::bar_spacing;
}

void Rig::start(Dims dims) {
    static_cast<ane_datapath&>(*this) = {};
    header = {};
    common.groups = dims.groups;
    common.in_channels = common.out_channels = dims.channels;
    common.in_height = common.out_height = dims.height;
    common.in_width = common.out_width = dims.width;
    common.in_depth = common.out_depth = common.tile_height = common.unicast_channels = 1;
    common.kernel_width = common.kernel_height = common.kernel_depth = 1;
    common.stride_x = common.stride_y = common.stride_z = 1;
    common.upsample_x = common.upsample_y = common.upsample_z = 1;
    common.source_format[0] = common.source_format[1] = common.result_format = ANE_FORMAT_FP16;
    common.source_dma = ANE_SOURCE_DMA_NORMAL;
    source.format_mode = source.interleave = l2.source_dma_format = l2.source_interleave = 1;
    result.format_mode = result.interleave = l2.result_dma_format = l2.result_interleave = 1;
    source.memory_format[0] = source.memory_format[1] = result.memory_format = ANE_FORMAT_FP16;
    source.truncate[0] = source.truncate[1] = result.truncate = 3;
    result.zero_pad_last = header.switch_ready = header.switch_enable = 1;
    l2.source_after_ne_result = l2.source_after_pe_result = 1;
}

void Rig::start_copy(Dims dims) {
    start(dims);
    header.enabled_cores = common.unicast = ne.unit_weights = 1;
    ne.op_mode = ANE_OP_MODE_COPY;
    ne.binary_point = 28;
    ne.post_scale = one;
}

void Rig::start_planar(Dims dims, uint32_t task_type) {
    start(dims);
    common.task_type = task_type;
    common.patch_width_log2 = 4;
    pe.scale = pe.pre_scale = one;
    pe.final_scale = 0x3f800000;
    if (task_type != ANE_TASK_TYPE_UNARY && task_type != ANE_TASK_TYPE_UNARY_REDUCE)
        pe.second_operand = ANE_SECOND_OPERAND_SOURCE;
}

void Rig::enable_source_dma() {
    const bool first = l2.source_type != ANE_L2_TYPE_RESIDENT;
    header.source_in_dram = source.enable = first || l2.second_source_streamed;
    if (l2.second_source_streamed)
        common.source_dma = first ? ANE_SOURCE_DMA_BOTH : ANE_SOURCE_DMA_SECOND_ONLY;
}

void Rig::give_source(unsigned index, Dims dims, const Bits& values) {
    assert_int_equal(values.size(), dims.size());
    const Strides strides = in_dram(dims);
    Bytes& buffer = memory.buffers[first_bar + index];
    buffer.assign(size_t{strides.group} * dims.groups, 0xff);
    for (size_t row = 0; row * dims.width < values.size(); ++row)
        std::memcpy(&buffer[row * strides.row], &values[row * dims.width], 2 * dims.width);
    header.source_bar[index] = first_bar + index;
    header.source_bar_enable[index] = 1;
    source.row_stride[index] = strides.row;
    source.plane_stride[index] = strides.plane;
    source.group_stride[index] = strides.group;
    source_in_l2(index, dims, source_buffer[index]);
    if (index == 0)
        l2.source_type = ANE_L2_TYPE_STREAMED;
    else
        l2.second_source_streamed = 1;
    enable_source_dma();
}

void Rig::expect_result(Dims dims) {
    const Strides strides = in_dram(dims);
    result_dims_ = dims;
    memory.buffers[result_bar].assign(size_t{strides.group} * dims.groups, 0xaa);
    header.result_bar = result_bar;
    header.result_bar_enable = header.result_in_dram = result.enable = 1;
    result.row_stride = strides.row;
    result.plane_stride = strides.plane;
    result.group_stride = strides.group;
    result.queue = l2.result_queue = 1;
    l2.result_channel_stride = l2.result_row_stride = l2.result_group_stride = 0;
    l2.result_type = ANE_L2_TYPE_STREAMED;
    l2.result_base = result_buffer;
}

void Rig::source_in_l2(unsigned index, Dims dims, uint32_t base) {
    const Strides strides = in_l2(dims);
    l2.source_base[index] = base;
    l2.source_channel_stride[index] = strides.plane;
    l2.source_row_stride[index] = strides.row;
    l2.source_group_stride[index] = dims.groups > 1 ? strides.group : 0;
}

void Rig::result_in_l2(Dims dims, uint32_t base) {
    const Strides strides = in_l2(dims);
    l2.result_base = base;
    l2.result_channel_stride = strides.plane;
    l2.result_row_stride = strides.row;
    l2.result_group_stride = strides.group;
    result.queue = l2.result_queue = 0;
}

void Rig::give_streams(const std::vector<Bytes>& streams) {
    Bytes& buffer = memory.buffers[weight_bar];
    buffer.clear();
    header.kernel_bar[0] = weight_bar;
    header.kernel_bar_enable[0] = kernel_dma.enable = 1;
    for (size_t core = 0; core < streams.size(); ++core) {
        kernel_dma.stream_enable[core] = !streams[core].empty();
        kernel_dma.stream_base[core] = buffer.size();
        kernel_dma.stream_bytes[core] = align(streams[core].size(), ANE_DMA_ALIGNMENT);
        buffer.insert(buffer.end(), streams[core].begin(), streams[core].end());
        buffer.resize(align(buffer.size(), ANE_DMA_ALIGNMENT));
    }
}

ane::mock::Outcome Rig::run() {
    std::array<uint32_t, ANE_DATAPATH_WORDS> words{};
    if (const char* field = ane_datapath_pack(this, words.data()))
        throw std::logic_error(std::string(field) + " does not fit its field");
    for (const uint32_t block : block_addresses)
        for (uint32_t address = block; ane_datapath_index(address) >= 0; address += 4)
            datapath.write_register(address, words[ane_datapath_index(address)]);
    return datapath.execute(header, bars, memory);
}

Bits Rig::results() {
    run();
    Bits values(result_dims_.size());
    const uint32_t width = result_dims_.width;
    for (size_t row = 0; row * width < values.size(); ++row)
        std::memcpy(&values[row * width],
                    &memory.buffers[result_bar][row * in_dram(result_dims_).row], 2 * width);
    return values;
}

std::string Rig::fault() {
    return unit::thrown_by<ane::mock::Fault>([this] { run(); });
}

void Rig::fill_l2(Dims dims, const Bits& values, uint32_t base) {
    start_copy(dims);
    give_source(0, dims, values);
    result_in_l2(dims, base);
    run();
}

Bits Rig::read_l2(Dims dims, uint32_t base) {
    start_copy(dims);
    source_in_l2(0, dims, base);
    expect_result(dims);
    return results();
}

void append(Bytes& bytes, const Bits& values) {
    for (const uint16_t value : values) {
        bytes.push_back(value & 0xff);
        bytes.push_back(value >> 8);
    }
}

void assert_same(const Bits& got, const Bits& want) {
    assert_int_equal(got.size(), want.size());
    for (size_t i = 0; i < got.size(); ++i)
        if (got[i] != want[i])
            fail_msg("on %s, value %zu of %zu is %#06x, not %#06x", target_name, i, got.size(),
                     got[i], want[i]);
}

void on_every_target(const std::function<void()>& body) {
    hwy::SetSupportedTargetsForTest(0);
    for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        target_name = hwy::TargetName(target);
        body();
    }
    hwy::SetSupportedTargetsForTest(0);
    target_name = "the best target";
}

} // namespace rig
