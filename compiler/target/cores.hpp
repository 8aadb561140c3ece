// SPDX-License-Identifier: MIT
// How an NE task's output channels are dealt to the cores, and the room that their weights take.
#pragma once

#include "compiler/target/task.hpp"

namespace ane::target {

/// Consecutive output channels that one core computes together.
struct ChannelRun {
    int64_t first = 0;
    int64_t count = 0;
};

struct Deal {
    int64_t channels = 0;
    int cores_log2 = 0;
    int run_log2 = 0; ///< Bounds the length of a run.
    bool small_source = false;
    bool sparse = false;

    std::vector<ChannelRun> runs(int core) const;
    /// A sparse stream pads each tap's values to this many.
    int64_t padded_run(int64_t count) const;
};

/// Whether Apple's compiler would use the small-source mode for a convolution's result.
bool is_small_source(int64_t result_rows, int64_t result_columns);

/// For a convolution or a copy.
Deal deal_channels(const Task& task);

/// The table and the palette, with which each core's stream begins.
int64_t preamble_bytes(const Task& task);

/// The most that a core's coefficient stream takes, and all of them together. Zeros count as
/// stored unless scheduling has counted them.
int64_t longest_stream_bytes(const Task& task);
int64_t total_stream_bytes(const Task& task);

/// Whether a core can hold a sparse channel that stores so many weights.
bool fits_sparse_channel(const Convolution& conv, int64_t stored);

/// How long a core's stream may be. Weights that serve one work unit pass through kernel memory.
int64_t stream_limit(const Task& task);

/// The most input channels for which a core can hold the weights of one output channel.
int64_t kernel_memory_channels(const Window& rows, const Window& columns);

} // namespace ane::target
