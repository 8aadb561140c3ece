// SPDX-License-Identifier: MIT
#include "compiler/target/cores.hpp"

#include "compiler/support/arithmetic.hpp"

#include <algorithm>

namespace ane::target {
namespace {

constexpr int all_cores_log2 = ceil_log2(ANE_CORE_COUNT);
constexpr int64_t sparse_count_bytes = 3;
constexpr int64_t widest_sparse_padding = 4;
/// For the weights of a core's only channel.
constexpr int64_t channel_room = ANE_KERNEL_MEMORY_BYTES - ANE_TABLE_BYTES - ANE_DMA_ALIGNMENT;

/// Sparse padding has been seen only for these lengths of run.
bool has_attested_runs(const Deal& deal) {
    for (int core = 0; core < 1 << deal.cores_log2; ++core)
        for (const ChannelRun& run : deal.runs(core))
            if (run.count != 1 && run.count % 4 != 0 && (run.count != 2 || deal.small_source))
                return false;
    return true;
}

/// `run` counts channels as the weights do.
int64_t weight_bytes(const Convolution& conv, const Deal& deal, int64_t inputs, ChannelRun run) {
    const int64_t results = run.count * conv.results_per_position();
    const int64_t slots = inputs * conv.rows.padded_taps() * conv.columns.padded_taps();
    if (conv.format == WeightFormat::Int8)
        return results * slots;
    if (const int bits = index_bits(conv.format); bits > 0)
        return ceil_div(results * slots * bits, 8);
    if (!deal.sparse)
        return results * slots * element_bytes;
    const auto& before = conv.stored_before;
    const int64_t stored = before ? (*before)[run.first + run.count] - (*before)[run.first]
                                  : results * inputs * conv.rows.taps * conv.columns.taps;
    return sparse_count_bytes + ceil_div(slots * deal.padded_run(results), 8) +
           stored * element_bytes;
}

int64_t stream_bytes(const Task& task, const Deal& deal, int core) {
    const std::vector<ChannelRun> runs = deal.runs(core);
    const Convolution* conv = task.convolution();
    int64_t bytes = runs.empty() ? 0 : preamble_bytes(task);
    if (!conv || runs.empty())
        return bytes;
    const int64_t inputs = conv->weights ? conv->weights->shape[1] : task.sources[0].sizes[Channel];
    const int64_t extras = (conv->bias ? 1 : 0) + (conv->channel_scales ? 1 : 0);
    const auto group_bytes = [&](int64_t group) {
        const int64_t first = conv->first_channel + group * deal.channels;
        int64_t sum = 0;
        for (const ChannelRun& run : runs)
            sum += run.count * conv->results_per_position() * extras * element_bytes +
                   weight_bytes(*conv, deal, inputs, {first + run.first, run.count});
        return align_up(sum, ANE_DMA_ALIGNMENT);
    };
    if (!conv->stored_before)
        return bytes + task.result.sizes[Group] * group_bytes(0);
    for (int64_t group = 0; group < task.result.sizes[Group]; ++group)
        bytes += group_bytes(group);
    return bytes;
}

} // namespace

std::vector<ChannelRun> Deal::runs(int core) const {
    const int64_t cores = int64_t{1} << cores_log2;
    const int64_t longest = int64_t{1} << run_log2;
    std::vector<ChannelRun> runs;
    if (core >= cores)
        return runs;
    int64_t dealt = 0;
    for (; channels - dealt >= cores * longest; dealt += cores * longest)
        runs.push_back({dealt + core * longest, longest});
    const int64_t share = (channels - dealt) / cores;
    const int64_t extra = (channels - dealt) % cores;
    if (const int64_t count = share + (core < extra); count > 0)
        runs.push_back({dealt + core * share + std::min<int64_t>(core, extra), count});
    return runs;
}

int64_t Deal::padded_run(int64_t count) const {
    return align_up(count, small_source ? widest_sparse_padding : 2);
}

bool is_small_source(int64_t result_rows, int64_t result_columns) {
    return result_rows <= 8 && result_columns <= 8;
}

Deal deal_channels(const Task& task) {
    const PerAxis& sizes = task.result.sizes;
    Deal deal = {.channels = sizes[Channel]};
    const Convolution* conv = task.convolution();
    deal.cores_log2 =
        std::min(all_cores_log2, ceil_log2(sizes[task.transposed && !conv ? Column : Channel]));
    if (!conv)
        return deal;
    deal.small_source = !conv->paired && is_small_source(sizes[Row], sizes[Column]);
    deal.sparse = conv->is_sparse();
    if (!conv->depthwise)
        deal.run_log2 = std::min(deal.small_source && !task.transposed ? 5 : 4,
                                 ceil_log2(ceil_div(deal.channels, ANE_CORE_COUNT)));
    while (deal.sparse && !has_attested_runs(deal))
        --deal.run_log2;
    return deal;
}

int64_t preamble_bytes(const Task& task) {
    const int bits = task.convolution() ? index_bits(task.convolution()->format) : 0;
    return (task.uses_table() ? ANE_TABLE_BYTES : 0) +
           (bits > 0 ? align_up(element_bytes << bits, ANE_DMA_ALIGNMENT) : 0);
}

int64_t longest_stream_bytes(const Task& task) {
    const Convolution* conv = task.convolution();
    if (!conv)
        return preamble_bytes(task);
    const Deal deal = deal_channels(task);
    int64_t longest = stream_bytes(task, deal, 0); // no core gets more channels than the first
    for (int core = 1; conv->stored_before && core < ANE_CORE_COUNT; ++core)
        longest = std::max(longest, stream_bytes(task, deal, core));
    return longest;
}

int64_t total_stream_bytes(const Task& task) {
    const Deal deal = deal_channels(task);
    int64_t total = 0;
    for (int core = 0; core < ANE_CORE_COUNT && !task.is_planar(); ++core)
        total += stream_bytes(task, deal, core);
    return total;
}

bool fits_sparse_channel(const Convolution& conv, int64_t stored) {
    const int64_t slots =
        conv.weights->shape[1] * conv.rows.padded_taps() * conv.columns.padded_taps();
    return stored * element_bytes + ceil_div(slots * widest_sparse_padding, 8) <= channel_room;
}

int64_t stream_limit(const Task& task) {
    // Apple's compiler streams up to 16 MiB. The one sample is a pointwise layer on a small source.
    constexpr int64_t streamed_bytes = (int64_t{16} << 20) / ANE_CORE_COUNT;
    const Convolution* conv = task.convolution();
    const bool streams = conv && conv->weights && !conv->depthwise && conv->rows == Window{} &&
                         conv->columns == Window{} && task.result.sizes[Group] == 1 &&
                         deal_channels(task).small_source;
    return streams ? streamed_bytes : ANE_KERNEL_MEMORY_BYTES;
}

int64_t kernel_memory_channels(const Window& rows, const Window& columns) {
    int64_t bytes = rows.taps * columns.taps * element_bytes;
    if (Convolution{.rows = rows, .columns = columns}.is_sparse())
        bytes += ceil_div(rows.padded_taps() * columns.padded_taps() * widest_sparse_padding, 8);
    return channel_room / bytes;
}

} // namespace ane::target
