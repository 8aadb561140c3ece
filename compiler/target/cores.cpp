// SPDX-License-Identifier: MIT
#include "compiler/target/cores.hpp"

#include "compiler/support/arithmetic.hpp"

#include <algorithm>

namespace ane::target {
namespace {

constexpr int all_cores_log2 = ceil_log2(ANE_CORE_COUNT);
constexpr int64_t sparse_count_bytes = 3;
constexpr int64_t widest_sparse_padding = 4;

/// As Apple's compiler does for strided layers. It drops the added zero taps.
bool is_sparse(const Window& rows, const Window& columns) {
    return rows.stride > 1 || columns.stride > 1;
}

/// Sparse padding has been seen only for these lengths of run.
bool has_attested_runs(const Deal& deal) {
    for (int core = 0; core < 1 << deal.cores_log2; ++core)
        for (const ChannelRun& run : deal.runs(core))
            if (run.count != 1 && run.count % 4 != 0 && (run.count != 2 || deal.small_source))
                return false;
    return true;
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
    deal.cores_log2 =
        std::min(all_cores_log2, ceil_log2(sizes[task.transposed ? Column : Channel]));
    const Convolution* conv = task.convolution();
    if (!conv)
        return deal;
    deal.small_source = is_small_source(sizes[Row], sizes[Column]);
    deal.sparse = is_sparse(conv->rows, conv->columns);
    if (!conv->depthwise)
        deal.run_log2 =
            std::min(deal.small_source ? 5 : 4, ceil_log2(ceil_div(deal.channels, ANE_CORE_COUNT)));
    while (deal.sparse && !has_attested_runs(deal))
        --deal.run_log2;
    return deal;
}

int64_t longest_stream_bytes(const Task& task) {
    const int64_t table = task.uses_table() ? ANE_TABLE_BYTES : 0;
    const Convolution* conv = task.convolution();
    if (!conv)
        return table;
    const int64_t inputs = conv->weights->shape[1];
    const int64_t values = inputs * conv->rows.taps * conv->columns.taps + (conv->bias ? 1 : 0);
    const int64_t slots = inputs * conv->rows.padded_taps() * conv->columns.padded_taps();
    const Deal deal = deal_channels(task);
    int64_t group_bytes = 0;
    for (const ChannelRun& run : deal.runs(0)) { // no core gets more than the first
        group_bytes += run.count * values * element_bytes;
        if (deal.sparse)
            group_bytes += sparse_count_bytes + ceil_div(slots * deal.padded_run(run.count), 8);
    }
    return table + task.result.sizes[Group] * align_up(group_bytes, ANE_DMA_ALIGNMENT);
}

int64_t kernel_memory_channels(const Window& rows, const Window& columns) {
    constexpr int64_t room = ANE_KERNEL_MEMORY_BYTES - ANE_TABLE_BYTES - ANE_DMA_ALIGNMENT;
    int64_t bytes = rows.taps * columns.taps * element_bytes;
    if (is_sparse(rows, columns))
        bytes += ceil_div(rows.padded_taps() * columns.padded_taps() * widest_sparse_padding, 8);
    return room / bytes;
}

} // namespace ane::target
