// SPDX-License-Identifier: MIT
// Reads one core's coefficient stream, in any of its formats.
#pragma once

#include "libane/mock/datapath/table.hpp"
#include "libane/mock/datapath/task.hpp"

#include <functional>

namespace ane::mock {

/// 32 channels of four subpixels.
constexpr size_t max_ocg_filters = 128;

/// An output-channel group: filters that a core computes together.
struct Ocg {
    size_t group, first_filter, filters;
    const Half* weights; ///< By tap, then filter. They last until the next OCG is read.
    size_t slots;        ///< The distance from one tap's weights to the next.
    std::array<Half, max_ocg_filters> scales, biases;
};

/// Calls `visit(first channel, count)` for each output-channel group (OCG) that `core` is dealt.
template <typename Visit>
void for_each_ocg(const Task& task, size_t core, const Visit& visit) {
    const size_t cores = task.cores();
    const size_t channels = task.common.out_channels;
    const size_t round = cores << task.common.ocg_log2;
    for (size_t dealt = 0; dealt < channels; dealt += round) {
        const size_t left = std::min(round, channels - dealt);
        const size_t share = left / cores;
        const size_t odd = left % cores;
        if (share > 0 || core < odd)
            visit(dealt + core * share + std::min(core, odd), share + (core < odd ? 1 : 0));
    }
}

/// The table that begins the stream of a task that uses one. Throws Fault.
TableWords decode_table(const Task& task, std::span<const std::byte> stream, size_t core);

/// Visits the OCGs of a convolution in order. Throws Fault if the stream is malformed.
void decode_ocgs(const Task& task, std::span<const std::byte> stream, size_t core,
                 const std::function<void(const Ocg&)>& visit);

} // namespace ane::mock
