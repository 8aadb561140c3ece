// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The descriptors of the driver's own jobs. They keep to forms that Apple's
 * compiler uses, and pass through the validator like any others.
 */

#include <linux/kernel.h>
#include <linux/string.h>

#include "ane_builtin.h"

/* A row is one work unit wide. */
#define ANE_COLUMNS		(ANE_BUILTIN_ROW_BYTES / 2)
#define ANE_HALF_L2		(ANE_L2_BYTES / 2)
#define ANE_FP16_ONE		0x3c00
#define ANE_CORES_LOG2		4
/* Output channels of one core, and the inputs for which their weights fill its memory. */
#define ANE_OCG_LOG2		4
#define ANE_FILLING_CHANNELS	(ANE_KERNEL_MEMORY_BYTES / 2 >> ANE_OCG_LOG2)

static const u32 ane_builtin_tasks[ANE_BUILTIN_COUNT] = {
	[ANE_BUILTIN_COPY] = 1,
	[ANE_BUILTIN_LONG_COPY] = 128,
	[ANE_BUILTIN_SCRUB] = 3,
};

static const struct {
	u32 address, words;
} ane_blocks[] = {
	{ ANE_KERNEL_DMA_ADDRESS, ANE_KERNEL_DMA_WORDS },
	{ ANE_COMMON_ADDRESS, ANE_COMMON_WORDS },
	{ ANE_SOURCE_ADDRESS, ANE_SOURCE_WORDS },
	{ ANE_L2_ADDRESS, ANE_L2_WORDS },
	{ ANE_PE_ADDRESS, ANE_PE_WORDS },
	{ ANE_NE_ADDRESS, ANE_NE_WORDS },
	{ ANE_RESULT_ADDRESS, ANE_RESULT_WORDS },
};

#define ANE_TASK_WORDS	(ANE_HEADER_WORDS - 1 + ARRAY_SIZE(ane_blocks) + ANE_DATAPATH_WORDS)
#define ANE_TASK_BYTES	(ANE_TASK_WORDS * sizeof(u32))
#define ANE_TASK_STRIDE	ALIGN(ANE_TASK_BYTES, ANE_TASK_ALIGNMENT)

/* What every task here has in common, with Apple's values where the meaning is unknown. */
static const struct ane_datapath ane_plain_copy = {
	.kernel_dma = {
		.stream_cache_hint = { [0 ... ANE_CORE_COUNT - 1] = 2 },
		.stream_bytes = { [0 ... ANE_CORE_COUNT - 1] = ANE_DMA_ALIGNMENT },
		.extra_cache_hint = { 2, 2, 2, 2 },
		.extra_bytes = { [0 ... 3] = ANE_DMA_ALIGNMENT },
	},
	.common = {
		.in_width = ANE_COLUMNS, .in_depth = 1, .out_width = ANE_COLUMNS, .out_depth = 1,
		.source_format = { ANE_FORMAT_FP16 }, .result_format = ANE_FORMAT_FP16,
		.kernel_width = 1, .kernel_height = 1, .kernel_depth = 1,
		.stride_x = 1, .stride_y = 1, .stride_z = 1,
		.upsample_x = 1, .upsample_y = 1, .upsample_z = 1,
		.groups = 1, .unicast = 1, .unicast_channels = 1,
		.source_dma = ANE_SOURCE_DMA_NORMAL, .info_network_id = 1,
	},
	.source = {
		.enable = 1, .cache_hint = { 2, 2 },
		.cache_hint_reuse = { 14, 2 }, .cache_hint_no_reuse = { 12, 2 },
		.row_stride = { ANE_BUILTIN_ROW_BYTES },
		.format_mode = 1, .truncate = { 3 }, .memory_format = { ANE_FORMAT_FP16 },
		.interleave = 1, .unknown_40 = 1,
	},
	.l2 = {
		.source_type = ANE_L2_TYPE_STREAMED, .source_dma_format = 1, .source_interleave = 1,
		.source_after_ne_source = 1, .source_after_ne_result = 1,
		.source_after_pe_source = 1, .source_after_pe_result = 1,
		.source_channel_stride = { ANE_BUILTIN_ROW_BYTES },
		.result_dma_format = 1, .result_interleave = 1,
		.result_after_ne_source = 1, .result_after_ne_result = 1,
		.result_after_pe_source = 1, .result_after_pe_result = 1,
	},
	.ne = {
		.kernel_format = ANE_FORMAT_FP16, .palette_bits = 8, .binary_point = 28,
		.op_mode = ANE_OP_MODE_COPY, .unit_weights = 1, .unknown_20 = 1,
		.post_scale = ANE_FP16_ONE,
	},
	.result = { .cache_hint = 3, .interleave = 1 },
};

/* A copy of a packed tensor, through a tile buffer of one row at @tile in L2. */
static void ane_read_rows(struct ane_task *task, u32 channels, u32 rows, u32 tile)
{
	struct ane_datapath *regs = &task->regs;

	memset(&task->header, 0, sizeof(task->header));
	task->header.spl = 1;
	task->header.source_in_dram = 1;
	task->header.source_bar[0] = ANE_BAR_CONSTANTS;
	task->header.source_bar_enable[0] = 1;

	*regs = ane_plain_copy;
	regs->common.in_channels = channels;
	regs->common.out_channels = channels;
	regs->common.in_height = rows;
	regs->common.out_height = rows;
	regs->common.tile_height = 1;
	regs->common.cores_log2 = channels > 1 ? ANE_CORES_LOG2 : 0;
	task->header.enabled_cores = regs->common.cores_log2 + 1;

	regs->source.plane_stride[0] = rows * ANE_BUILTIN_ROW_BYTES;
	regs->source.depth_stride[0] = channels * rows * ANE_BUILTIN_ROW_BYTES;
	regs->source.group_stride[0] = regs->source.depth_stride[0];
	regs->l2.source_base[0] = tile;
	regs->l2.source_row_stride[0] = channels * ANE_BUILTIN_ROW_BYTES;
	regs->l2.source_depth_stride[0] = regs->l2.source_row_stride[0];
	regs->l2.source_group_stride[0] = regs->l2.source_row_stride[0];
}

static void ane_leave_in_l2(struct ane_datapath *regs, u32 base)
{
	regs->l2.result_type = ANE_L2_TYPE_RESIDENT;
	regs->l2.result_base = base;
	regs->l2.result_channel_stride = ANE_BUILTIN_ROW_BYTES;
	regs->l2.result_row_stride = regs->common.out_channels * ANE_BUILTIN_ROW_BYTES;
	regs->l2.result_depth_stride = regs->l2.result_row_stride;
	regs->l2.result_group_stride = regs->l2.result_row_stride;
}

static void ane_copy_row(struct ane_task *task)
{
	struct ane_datapath *regs = &task->regs;

	ane_read_rows(task, 1, 1, 0);
	task->header.result_in_dram = 1;
	task->header.result_bar = ANE_BAR_FIRST_IO;
	task->header.result_bar_enable = 1;

	regs->l2.result_type = ANE_L2_TYPE_STREAMED;
	regs->l2.result_queue = 1;
	regs->l2.result_base = ANE_BUILTIN_ROW_BYTES;
	regs->result = (struct ane_result) {
		.enable = 1, .queue = 1, .cache_hint = 3,
		.row_stride = ANE_BUILTIN_ROW_BYTES, .plane_stride = ANE_BUILTIN_ROW_BYTES,
		.depth_stride = ANE_BUILTIN_ROW_BYTES, .group_stride = ANE_BUILTIN_ROW_BYTES,
		.format_mode = 1, .truncate = 3, .memory_format = ANE_FORMAT_FP16,
		.zero_pad_first = 1, .zero_pad_last = 1, .interleave = 1,
	};
}

/* A convolution of two work units, whose weights must therefore stay in the kernel memories. */
static void ane_fill_kernel_memories(struct ane_task *task)
{
	struct ane_datapath *regs = &task->regs;

	ane_read_rows(task, ANE_FILLING_CHANNELS, 2, 0);
	task->header.kernel_bar[0] = ANE_BAR_CONSTANTS;
	task->header.kernel_bar_enable[0] = 1;

	regs->common.out_channels = ANE_CORE_COUNT << ANE_OCG_LOG2;
	regs->common.ocg_log2 = ANE_OCG_LOG2;
	regs->common.unicast = 0;
	regs->ne.op_mode = ANE_OP_MODE_MAC;
	regs->ne.unit_weights = 0;
	regs->kernel_dma.enable = 1;
	for (u32 core = 0; core < ANE_CORE_COUNT; core++) {
		regs->kernel_dma.stream_enable[core] = 1;
		regs->kernel_dma.stream_bytes[core] = ANE_KERNEL_MEMORY_BYTES;
	}
	ane_leave_in_l2(regs, ANE_HALF_L2);
}

/* The tile buffer lies in the other half. */
static void ane_fill_half_of_l2(struct ane_task *task, u32 base)
{
	u32 rows = ANE_HALF_L2 / (ANE_CORE_COUNT * ANE_BUILTIN_ROW_BYTES);

	ane_read_rows(task, ANE_CORE_COUNT, rows, ANE_HALF_L2 - base);
	ane_leave_in_l2(&task->regs, base);
}

/* The validator fills in the task's number and its events. */
static void ane_encode(struct ane_task *task, u32 *descriptors, u32 index, bool last)
{
	const u32 stride_words = ANE_TASK_STRIDE / sizeof(u32);
	u32 *words = descriptors + index * stride_words;

	task->header.switch_ready = last;
	task->header.switch_enable = last;
	if (!last) {
		task->header.next_bar_enable = 1;
		task->header.next_offset = (index + 1) * ANE_TASK_STRIDE;
		task->header.next_last_word = ANE_TASK_WORDS - 1;
	}
	ane_header_pack(&task->header, words);
	ane_datapath_pack(&task->regs, task->words);

	words += ANE_HEADER_WORDS - 1;
	for (u32 i = 0; i < ARRAY_SIZE(ane_blocks); i++) {
		const struct ane_burst burst = {
			.address = ane_blocks[i].address,
			.count = ane_blocks[i].words,
		};

		ane_burst_pack(&burst, words++);
		memcpy(words, &task->words[ane_datapath_index(burst.address)],
		       burst.count * sizeof(u32));
		words += burst.count;
	}
}

/**
 * ane_builtin_describe() - Size one of the driver's programs
 * @which: The program.
 *
 * Return: The arguments that would create it, less the pointer.
 */
struct drm_ane_program_create ane_builtin_describe(enum ane_builtin which)
{
	u32 count = ane_builtin_tasks[which];

	return (struct drm_ane_program_create) {
		.size = count * ANE_TASK_STRIDE,
		.first_task_size = ANE_TASK_BYTES,
		.task_count = count,
	};
}

/**
 * ane_builtin_write() - Write one of the driver's programs
 * @which: The program.
 * @descriptors: Zeros, as many bytes as ane_builtin_describe() gives.
 * @task: Working space.
 */
void ane_builtin_write(enum ane_builtin which, u32 *descriptors, struct ane_task *task)
{
	if (which != ANE_BUILTIN_SCRUB) {
		for (u32 i = 0; i < ane_builtin_tasks[which]; i++) {
			ane_copy_row(task);
			ane_encode(task, descriptors, i, i + 1 == ane_builtin_tasks[which]);
		}
		return;
	}

	ane_fill_kernel_memories(task);
	ane_encode(task, descriptors, 0, false);
	ane_fill_half_of_l2(task, 0);
	ane_encode(task, descriptors, 1, false);
	ane_fill_half_of_l2(task, ANE_HALF_L2);
	ane_encode(task, descriptors, 2, true);
}
