// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The settings under which a task's reach is known. The engine is undocumented,
 * so one that might move an access, and that Apple's compiler is not seen to
 * use, is refused. Many facts are stated in several registers, and which of
 * them the hardware obeys is unknown, so they must all agree.
 */

#include <linux/errno.h>
#include <linux/kernel.h>

#include "ane_settings.h"

#define ANE_MAX_UPSAMPLE	2
/* Apple's value on neural engine tasks; planar tasks have 0. */
#define ANE_MAX_INFO_NETWORK_ID	1

static bool ane_any(const u32 *values, size_t bytes)
{
	for (size_t i = 0; i < bytes / sizeof(*values); i++)
		if (values[i])
			return true;
	return false;
}

#define ANE_ANY(array)	ane_any(array, sizeof(array))

static bool ane_is_planar(const struct ane_common *common)
{
	return common->task_type != ANE_TASK_TYPE_NE;
}

static bool ane_has_second_source(const struct ane_common *common)
{
	return common->task_type == ANE_TASK_TYPE_BINARY ||
	       common->task_type == ANE_TASK_TYPE_GAIN_OFFSET ||
	       common->task_type == ANE_TASK_TYPE_BINARY_REDUCE;
}

static const char *ane_unknown_shape(const struct ane_common *common)
{
	bool planar = ane_is_planar(common);

	if (planar && (common->task_type < ANE_TASK_TYPE_UNARY ||
		       common->task_type > ANE_TASK_TYPE_BINARY_REDUCE))
		return "the task type";
	if (common->in_depth != 1 || common->out_depth != 1 || common->kernel_depth > 1 ||
	    common->stride_z > 1 || common->upsample_z > 1 || common->pad_front)
		return "a depth other than 1";
	if (planar ? common->ne_transpose_result :
		     common->pe_transpose_result || ANE_ANY(common->transpose_source))
		return "the other engine's transposition";
	if (planar && (common->upsample_x != 1 || common->upsample_y != 1 ||
		       common->in_width != common->out_width ||
		       common->in_height != common->out_height ||
		       common->in_channels != common->out_channels))
		return "a planar task that changes shape";
	if (common->upsample_x > ANE_MAX_UPSAMPLE || common->upsample_y > ANE_MAX_UPSAMPLE)
		return "upsampling by 3";
	if (common->element_multiply)
		return "element_multiply";
	if (common->context_switch_in || common->context_switch_out)
		return "a context switch";
	if (common->info_task_id || common->info_queue ||
	    common->info_network_id > ANE_MAX_INFO_NETWORK_ID)
		return "a task, queue or network ID in the datapath";
	return NULL;
}

static bool ane_has_several_bits(u32 value)
{
	return value & (value - 1);
}

static const char *ane_unknown_layout(const struct ane_datapath *regs)
{
	if (ANE_ANY(regs->source.pixel_offset))
		return "a pixel offset";
	if (ANE_ANY(regs->source.offset_channel) || regs->result.offset_channel ||
	    regs->l2.source_offset_channel || regs->l2.result_offset_channel)
		return "a channel offset";
	if (ANE_ANY(regs->source.compare_vector) || regs->result.compare_vector ||
	    regs->result.compare_vector_fill ||
	    regs->l2.source_compare_vector || regs->l2.result_compare_vector)
		return "a compare vector";
	if (regs->source.format_mode > 1 || regs->result.format_mode > 1 ||
	    regs->source.memory_format[0] > ANE_FORMAT_FP16 ||
	    regs->source.memory_format[1] > ANE_FORMAT_FP16 ||
	    regs->result.memory_format > ANE_FORMAT_FP16 ||
	    ANE_ANY(regs->source.shift) || regs->result.shift)
		return "the element format";
	if (ane_has_several_bits(regs->source.interleave) ||
	    ane_has_several_bits(regs->result.interleave))
		return "an interleave that is no power of 2";
	return NULL;
}

static const char *ane_unknown_dma(const struct ane_datapath *regs)
{
	if (regs->l2.source_type == ANE_L2_TYPE_CHAIN || regs->l2.result_type == ANE_L2_TYPE_CHAIN)
		return "a chained L2 buffer";
	if (ANE_ANY(regs->source.crh) || regs->result.crh || ANE_ANY(regs->kernel_dma.stream_crh))
		return "a crh setting";
	if (regs->result.bypass_end_of_write)
		return "bypass_end_of_write";
	if (ANE_ANY(regs->kernel_dma.stream_prefetch))
		return "a coefficient prefetch";
	if (regs->kernel_dma.group_reuse)
		return "group_reuse in the kernel DMA";
	if (ANE_ANY(regs->kernel_dma.extra_enable))
		return "an extra coefficient stream";
	return NULL;
}

/* What the blocks along its path say of one transfer between DRAM and L2. */
struct ane_layout {
	u32 format, memory_format, format_mode, l2_format_mode;
	u32 interleave, l2_interleave;
};

static const char *ane_layout_conflict(const struct ane_layout *layout)
{
	bool is_fp16 = layout->format == ANE_FORMAT_FP16;

	if (layout->memory_format != layout->format || layout->format_mode != is_fp16 ||
	    layout->l2_format_mode != layout->format_mode)
		return "the element format";
	if (layout->l2_interleave != layout->interleave)
		return "the interleave";
	return NULL;
}

/* Apple gives a tensor in L2 a BAR only for its spill slot. */
static bool ane_bar_is_stray(bool bar_enabled, bool transferred, bool spill_slot)
{
	return bar_enabled && !transferred && !spill_slot;
}

static const char *ane_source_conflict(const struct ane_task *task, u32 i)
{
	const struct ane_datapath *regs = &task->regs;
	const struct ane_layout layout = {
		.format = regs->common.source_format[i],
		.memory_format = regs->source.memory_format[i],
		.format_mode = regs->source.format_mode,
		.l2_format_mode = regs->l2.source_dma_format,
		.interleave = regs->source.interleave,
		.l2_interleave = regs->l2.source_interleave,
	};
	bool loaded = ane_source_is_loaded(regs, i);

	if (ane_bar_is_stray(task->header.source_bar_enable[i], loaded,
			     task->header.spill_consumer))
		return "which sources are loaded";
	return loaded ? ane_layout_conflict(&layout) : NULL;
}

static const char *ane_sources_conflict(const struct ane_task *task)
{
	const struct ane_datapath *regs = &task->regs;
	bool first = ane_source_is_loaded(regs, 0);
	bool second = ane_source_is_loaded(regs, 1);
	u32 with_second = first ? ANE_SOURCE_DMA_BOTH : ANE_SOURCE_DMA_SECOND_ONLY;

	if (regs->source.enable != (first || second) ||
	    task->header.source_in_dram != regs->source.enable ||
	    regs->common.source_dma != (second ? with_second : ANE_SOURCE_DMA_NORMAL) ||
	    (second && !ane_has_second_source(&regs->common)))
		return "which sources are loaded";
	return ane_source_conflict(task, 0) ?: ane_source_conflict(task, 1);
}

static const char *ane_result_conflict(const struct ane_task *task)
{
	const struct ane_datapath *regs = &task->regs;
	const struct ane_header *header = &task->header;
	const struct ane_layout layout = {
		.format = regs->common.result_format,
		.memory_format = regs->result.memory_format,
		.format_mode = regs->result.format_mode,
		.l2_format_mode = regs->l2.result_dma_format,
		.interleave = regs->result.interleave,
		.l2_interleave = regs->l2.result_interleave,
	};
	bool stored = regs->l2.result_type != ANE_L2_TYPE_RESIDENT;

	if (regs->result.enable != stored || header->result_in_dram != stored ||
	    ane_bar_is_stray(header->result_bar_enable, stored, header->spill_producer))
		return "whether the result is stored";
	if (!stored)
		return NULL;
	if (regs->result.queue != regs->l2.result_queue)
		return "whether the result is queued";
	return ane_layout_conflict(&layout);
}

static const char *ane_coefficients_conflict(const struct ane_task *task)
{
	const struct ane_kernel_dma *kernel = &task->regs.kernel_dma;

	if (kernel->enable != ANE_ANY(kernel->stream_enable) ||
	    task->header.kernel_bar_enable[0] != kernel->enable)
		return "whether coefficients are loaded";
	if (kernel->enable && kernel->sparse != task->regs.ne.sparse)
		return "whether coefficients are sparse";
	return NULL;
}

/* The engine decides the result's shape: only the planar one reduces. */
static const char *ane_cores_conflict(const struct ane_task *task)
{
	const struct ane_common *common = &task->regs.common;

	if (task->header.enabled_cores != (ane_is_planar(common) ? 0 : common->cores_log2 + 1))
		return "which cores run";
	return NULL;
}

/**
 * ane_task_check_settings() - Check that ane_task_bound_dma() can judge a task
 * @task: The task, with every register that matters set by the program.
 * @why: Receives the reason for an error.
 *
 * Return: 0, or -EINVAL if the task's reach is unknown.
 */
int ane_task_check_settings(const struct ane_task *task, struct ane_refusal *why)
{
	const struct ane_datapath *regs = &task->regs;
	const char *what;

	what = ane_unknown_shape(&regs->common) ?: ane_unknown_layout(regs) ?:
	       ane_unknown_dma(regs);
	if (what)
		return ane_task_refuse(task, why, "%s is not understood", what);

	what = ane_cores_conflict(task) ?: ane_sources_conflict(task) ?:
	       ane_result_conflict(task) ?: ane_coefficients_conflict(task);
	if (what)
		return ane_task_refuse(task, why, "its registers disagree on %s", what);
	return 0;
}
