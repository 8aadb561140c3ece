// SPDX-License-Identifier: MIT
// What one H13 task can do. Sizes of memories and alignments are in the register description.
#pragma once

#include "kernel/registers/ane_regs.h"

#include <cstdint>

namespace ane::target {

constexpr int64_t element_bytes = 2;
/// A row can be entered only at multiples of this many elements.
constexpr int64_t column_alignment = ANE_DMA_ALIGNMENT / element_bytes;

// The bounds of Apple's compiler, which are below what the fields could hold.
constexpr int64_t max_extent = 16384; ///< Rows, columns, and channels that become columns.
constexpr int64_t max_channels = 65536;
constexpr int64_t max_groups = ANE_COMMON_GROUPS_MAX;

// Apple's compiler needs a mode that nobody has decoded for kernels beyond these.
constexpr int64_t max_kernel_height = 15;
constexpr int64_t max_kernel_width = 7;
constexpr int64_t max_stride = 2;

/// The most channels that alternate in a row of any sample of a computed kernel.
constexpr int64_t max_kernel_interleave = 4;
/// Input channels for which a tile without a window always fits in L2, with room to spare.
constexpr int64_t max_pointwise_inputs = 4096;

/// A sum, even a partial one, that reaches this becomes infinite.
constexpr float accumulator_limit = 32768;

/// Of one job, and so of one engine segment.
constexpr int64_t max_tasks = ANE_TM_TASK_COUNT_MAX;
constexpr int64_t io_bar_count = ANE_BAR_COUNT - ANE_BAR_FIRST_IO;
/// The DARTs' window, which all the buffers of a program share.
constexpr int64_t address_space_bytes = 0xe0000000;

} // namespace ane::target
