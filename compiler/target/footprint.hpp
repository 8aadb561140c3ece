// SPDX-License-Identifier: MIT
// What a descriptor reads and writes, and where in L2 that lies.
#pragma once

#include "kernel/registers/ane_regs.h"

#include <cstdint>
#include <vector>

namespace ane::target {

struct Surface {
    int64_t groups = 0;
    int64_t channels = 0;
    int64_t rows = 0;
    int64_t columns = 0;

    double elements() const { return double(groups * channels) * double(rows * columns); }
    int64_t row_bytes() const { return columns * 2; }
};

int source_count(const ane_datapath& registers);
Surface source_surface(const ane_common& common, int source);
/// As it is stored: after any reduction or transposition.
Surface result_surface(const ane_common& common);
bool transposes_result(const ane_common& common);
/// The bytes from its base to the end of what DMA may read of a source, as the driver counts them.
int64_t source_reach(const ane_datapath& registers, int source);

/// The part of L2 that one operand takes.
struct L2Region {
    enum class Use {
        Read,     ///< A tensor that an earlier task left.
        Loaded,   ///< A tensor that DMA brings, and that stays.
        Written,  ///< A result that stays.
        Streamed, ///< A buffer that DMA passes through. Nothing in it outlasts the task.
    };
    Use use = Use::Read;
    int64_t base = 0;
    int64_t end = 0; ///< No field says how long a result queue is, so it ends where it begins.

    // Unless it is streamed:
    Surface surface;
    int64_t group_stride = 0;
    int64_t channel_stride = 0;
    int64_t row_stride = 0;
};

/// The sources' regions, and then the result's.
std::vector<L2Region> l2_regions(const ane_datapath& registers);

} // namespace ane::target
