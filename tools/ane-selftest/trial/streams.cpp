// SPDX-License-Identifier: MIT
// The weights are random, so they are drawn in the stream's own order.
#include "tools/ane-selftest/trial/streams.hpp"

#include "compiler/support/error.hpp"

#include <array>

namespace ane::selftest {
namespace {

using Bytes = std::vector<std::byte>;
/// Empty where a sparse stream has a clear bit.
using Slot = std::optional<Half>;

constexpr size_t sparse_run = 8;
constexpr size_t sparse_count_bytes = 3;

void append(Bytes& stream, size_t value, size_t bytes) {
    for (size_t i = 0; i < bytes; ++i)
        stream.push_back(static_cast<std::byte>(value >> 8 * i));
}

/// For each tap of one input channel, whether it only rounds the window up to the stride.
std::vector<bool> added_taps(const Kernel& kernel) {
    const uint32_t rows = round_up(kernel.rows, kernel.row_stride);
    const uint32_t columns = round_up(kernel.columns, kernel.column_stride);
    std::vector<bool> added;
    for (uint32_t phase = 0; phase < kernel.row_stride * kernel.column_stride; ++phase)
        for (uint32_t y = phase / kernel.column_stride; y < rows; y += kernel.row_stride)
            for (uint32_t x = phase % kernel.column_stride; x < columns; x += kernel.column_stride)
                added.push_back(y >= kernel.rows ||
                                (x >= kernel.columns && kernel.upsampling == 1));
    return added;
}

std::vector<Slot> draw_weights(Random& random, const ane_datapath& task, const Kernel& kernel,
                               uint32_t filters) {
    const uint32_t padded = round_up(filters, task.common.small_source ? 4 : 2);
    const std::vector<bool> taps = added_taps(kernel);
    std::vector<Slot> slots;
    for (uint32_t input = 0; input < (kernel.depthwise ? 1 : task.common.in_channels); ++input)
        for (const bool added : taps) {
            for (uint32_t filter = 0; filter < filters; ++filter) {
                const Half weight = added ? 0 : to_half(kernel.weights(random, slots.size()));
                slots.push_back(weight == 0 && kernel.skips_zeros ? Slot() : weight);
            }
            if (task.ne.sparse)
                slots.resize(slots.size() + padded - filters);
        }
    return slots;
}

void append_sparse(Bytes& stream, const std::vector<Slot>& slots) {
    Bytes block;
    size_t mask = 0;
    for (size_t i = 0; i < slots.size(); ++i) {
        if (i % sparse_run == 0) {
            mask = block.size();
            block.emplace_back();
        }
        if (slots[i]) {
            block[mask] |= std::byte{1} << i % sparse_run;
            append(block, *slots[i], element_bytes);
        }
    }
    append(stream, block.size(), sparse_count_bytes);
    stream.insert(stream.end(), block.begin(), block.end());
}

void append_dense(Bytes& stream, const std::vector<Slot>& slots, const Kernel& kernel) {
    for (size_t i = 0; i < slots.size(); ++i) {
        const Half value = slots[i].value_or(0);
        const auto whole = static_cast<int>(from_half(value));
        if (kernel.storage == Kernel::Storage::Fp16)
            append(stream, value, element_bytes);
        else if (kernel.storage == Kernel::Storage::Int8 || kernel.index_bits == 8 || i % 2 == 0)
            append(stream, whole, 1);
        else
            stream.back() |= static_cast<std::byte>(whole << kernel.index_bits);
    }
}

void append_group(Bytes& stream, Random& random, const ane_datapath& task, const Kernel& kernel,
                  uint32_t core) {
    const uint32_t cores = 1U << task.common.cores_log2;
    for (uint32_t left = task.common.out_channels; left > 0;) {
        const uint32_t round = std::min(left, cores << task.common.ocg_log2);
        left -= round;
        const uint32_t filters = (round / cores + (core < round % cores)) * kernel.upsampling;
        if (filters == 0)
            continue;
        for (const Values& values : {kernel.scales, kernel.bias})
            for (uint32_t filter = 0; values && filter < filters; ++filter)
                append(stream, to_half(values(random, filter)), element_bytes);
        const std::vector<Slot> slots = draw_weights(random, task, kernel, filters);
        if (task.ne.sparse)
            append_sparse(stream, slots);
        else
            append_dense(stream, slots, kernel);
    }
    stream.resize(round_up(stream.size(), ANE_DMA_ALIGNMENT));
}

Bytes make_stream(Random& random, const ane_datapath& task, const Kernel& kernel,
                  const std::optional<ane_table>& table, uint32_t core) {
    Bytes stream;
    if (table) {
        std::array<uint32_t, ANE_TABLE_WORDS> words = {};
        ensure(!ane_table_pack(&*table, words.data()), "a table's fields fit");
        for (const uint32_t word : words)
            append(stream, word, sizeof word);
    }
    for (uint32_t entry = 0; kernel.palette && entry < 1U << kernel.index_bits; ++entry)
        append(stream, to_half(kernel.palette(random, entry)), element_bytes);
    stream.resize(round_up(stream.size(), ANE_DMA_ALIGNMENT));
    for (uint32_t group = 0; !task.ne.unit_weights && group < task.common.groups; ++group)
        append_group(stream, random, task, kernel, core);
    return stream;
}

} // namespace

void load_streams(Trial& trial, target::Descriptor& task, const Kernel& kernel,
                  const std::optional<ane_table>& table) {
    ane_datapath& registers = task.registers;
    if (registers.ne.unit_weights && !table)
        return;
    ane_kernel_dma& dma = registers.kernel_dma;
    dma.enable = task.header.kernel_bar_enable[0] = 1;
    dma.sparse = registers.ne.sparse;
    task.header.kernel_bar[0] = kernel.computed ? kernel.computed->bar : ANE_BAR_CONSTANTS;
    if (kernel.computed) {
        registers.ne.computed_kernel = task.header.has_dependency = 1;
        task.header.dependency = trial.tasks.size() - 1;
    }

    const uint32_t cores =
        std::min(1U << registers.common.cores_log2, registers.common.out_channels);
    for (uint32_t core = 0; core < cores; ++core) {
        dma.stream_enable[core] = 1;
        if (kernel.computed) {
            dma.stream_base[core] = kernel.computed->dram->offset({.channel = core});
            dma.stream_bytes[core] = kernel.computed->dram->channel;
        } else if (core > 0 && (kernel.one_stream || registers.ne.unit_weights)) {
            dma.stream_base[core] = dma.stream_base[0];
            dma.stream_bytes[core] = dma.stream_bytes[0];
        } else {
            const Bytes stream = make_stream(trial.random, registers, kernel, table, core);
            dma.stream_base[core] = trial.add_stream(stream);
            dma.stream_bytes[core] = stream.size();
        }
    }
}

} // namespace ane::selftest
