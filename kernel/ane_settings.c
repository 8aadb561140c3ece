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

/* Each check below gives the field at fault, or the fields that disagree, or NULL. */
static const char *ane_if(bool at_fault, const char *field)
{
	return at_fault ? field : NULL;
}

static const char *ane_unknown_depth(const struct ane_common *common)
{
	return ane_if(common->in_depth != 1, "common.in_depth") ?:
	       ane_if(common->out_depth != 1, "common.out_depth") ?:
	       ane_if(common->kernel_depth > 1, "common.kernel_depth") ?:
	       ane_if(common->stride_z > 1, "common.stride_z") ?:
	       ane_if(common->upsample_z > 1, "common.upsample_z") ?:
	       ane_if(common->pad_front, "common.pad_front");
}

static const char *ane_unknown_shape(const struct ane_common *common)
{
	if (!ane_is_planar(common))
		return ane_if(common->pe_transpose_result, "common.pe_transpose_result") ?:
		       ane_if(ANE_ANY(common->transpose_source), "common.transpose_source") ?:
		       ane_if(common->upsample_x > ANE_MAX_UPSAMPLE, "common.upsample_x") ?:
		       ane_if(common->upsample_y > ANE_MAX_UPSAMPLE, "common.upsample_y");

	return ane_if(common->task_type < ANE_TASK_TYPE_UNARY ||
		      common->task_type > ANE_TASK_TYPE_BINARY_REDUCE, "common.task_type") ?:
	       ane_if(common->ne_transpose_result, "common.ne_transpose_result") ?:
	       ane_if(common->upsample_x != 1, "common.upsample_x") ?:
	       ane_if(common->upsample_y != 1, "common.upsample_y");
}

static const char *ane_unknown_control(const struct ane_task *task)
{
	const struct ane_common *common = &task->regs.common;

	return ane_if(task->header.skip, "header.skip") ?:
	       ane_if(task->header.kpc, "header.kpc") ?:
	       ane_if(task->header.queue_disable, "header.queue_disable") ?:
	       ane_if(common->element_multiply, "common.element_multiply") ?:
	       ane_if(common->context_switch_in, "common.context_switch_in") ?:
	       ane_if(common->context_switch_out, "common.context_switch_out") ?:
	       ane_if(common->info_task_id, "common.info_task_id") ?:
	       ane_if(common->info_queue, "common.info_queue") ?:
	       ane_if(common->info_network_id > ANE_MAX_INFO_NETWORK_ID, "common.info_network_id");
}

static bool ane_has_several_bits(u32 value)
{
	return value & (value - 1);
}

static const char *ane_unknown_source(const struct ane_source *source)
{
	return ane_if(ANE_ANY(source->pixel_offset), "source.pixel_offset") ?:
	       ane_if(ANE_ANY(source->offset_channel), "source.offset_channel") ?:
	       ane_if(ANE_ANY(source->compare_vector), "source.compare_vector") ?:
	       ane_if(source->format_mode > 1, "source.format_mode") ?:
	       ane_if(source->memory_format[0] > ANE_FORMAT_FP16, "source.memory_format[0]") ?:
	       ane_if(source->memory_format[1] > ANE_FORMAT_FP16, "source.memory_format[1]") ?:
	       ane_if(ANE_ANY(source->shift), "source.shift") ?:
	       ane_if(ane_has_several_bits(source->interleave), "source.interleave") ?:
	       ane_if(ANE_ANY(source->crh), "source.crh");
}

static const char *ane_unknown_result(const struct ane_result *result)
{
	return ane_if(result->offset_channel, "result.offset_channel") ?:
	       ane_if(result->compare_vector, "result.compare_vector") ?:
	       ane_if(result->compare_vector_fill, "result.compare_vector_fill") ?:
	       ane_if(result->format_mode > 1, "result.format_mode") ?:
	       ane_if(result->memory_format > ANE_FORMAT_FP16, "result.memory_format") ?:
	       ane_if(result->shift, "result.shift") ?:
	       ane_if(ane_has_several_bits(result->interleave), "result.interleave") ?:
	       ane_if(result->crh, "result.crh") ?:
	       ane_if(result->bypass_end_of_write, "result.bypass_end_of_write");
}

static const char *ane_unknown_l2(const struct ane_l2 *l2)
{
	return ane_if(l2->source_type == ANE_L2_TYPE_CHAIN, "l2.source_type") ?:
	       ane_if(l2->result_type == ANE_L2_TYPE_CHAIN, "l2.result_type") ?:
	       ane_if(l2->source_offset_channel, "l2.source_offset_channel") ?:
	       ane_if(l2->result_offset_channel, "l2.result_offset_channel") ?:
	       ane_if(l2->source_compare_vector, "l2.source_compare_vector") ?:
	       ane_if(l2->result_compare_vector, "l2.result_compare_vector");
}

static const char *ane_unknown_kernel_dma(const struct ane_kernel_dma *kernel)
{
	return ane_if(ANE_ANY(kernel->stream_crh), "kernel_dma.stream_crh") ?:
	       ane_if(ANE_ANY(kernel->stream_prefetch), "kernel_dma.stream_prefetch") ?:
	       ane_if(kernel->group_reuse, "kernel_dma.group_reuse") ?:
	       ane_if(ANE_ANY(kernel->extra_enable), "kernel_dma.extra_enable");
}

/* Apple gives a tensor in L2 a BAR only for its spill slot. */
static bool ane_bar_is_stray(bool bar_enabled, bool spill_slot)
{
	return bar_enabled && !spill_slot;
}

static const char *ane_source_conflict(const struct ane_task *task, u32 i)
{
	const struct ane_datapath *regs = &task->regs;
	const struct ane_source *source = &regs->source;
	u32 format = regs->common.source_format[i];

	if (!ane_source_is_loaded(regs, i))
		return ane_if(ane_bar_is_stray(task->header.source_bar_enable[i],
					       task->header.spill_consumer),
			      i ? "header.source_bar_enable[1] and l2.second_source_streamed" :
				  "header.source_bar_enable[0] and l2.source_type");

	return ane_if(source->memory_format[i] != format,
		      "source.memory_format and common.source_format") ?:
	       ane_if(source->format_mode != (format == ANE_FORMAT_FP16),
		      "source.format_mode and common.source_format") ?:
	       ane_if(regs->l2.source_dma_format != source->format_mode,
		      "l2.source_dma_format and source.format_mode") ?:
	       ane_if(regs->l2.source_interleave != source->interleave,
		      "l2.source_interleave and source.interleave");
}

static const char *ane_sources_conflict(const struct ane_task *task)
{
	const struct ane_datapath *regs = &task->regs;
	bool first = ane_source_is_loaded(regs, 0);
	bool second = ane_source_is_loaded(regs, 1);
	u32 with_second = first ? ANE_SOURCE_DMA_BOTH : ANE_SOURCE_DMA_SECOND_ONLY;

	return ane_if(regs->source.enable != (first || second),
		      "source.enable and l2.source_type or l2.second_source_streamed") ?:
	       ane_if(task->header.source_in_dram != regs->source.enable,
		      "header.source_in_dram and source.enable") ?:
	       ane_if(regs->common.source_dma != (second ? with_second : ANE_SOURCE_DMA_NORMAL),
		      "common.source_dma and l2.source_type or l2.second_source_streamed") ?:
	       ane_if(second && !ane_has_second_source(&regs->common),
		      "l2.second_source_streamed and common.task_type") ?:
	       ane_source_conflict(task, 0) ?: ane_source_conflict(task, 1);
}

static const char *ane_result_conflict(const struct ane_task *task)
{
	const struct ane_datapath *regs = &task->regs;
	const struct ane_result *result = &regs->result;
	const struct ane_header *header = &task->header;
	bool stored = regs->l2.result_type != ANE_L2_TYPE_RESIDENT;
	u32 format = regs->common.result_format;

	if (result->enable != stored)
		return "result.enable and l2.result_type";
	if (header->result_in_dram != stored)
		return "header.result_in_dram and l2.result_type";
	if (!stored)
		return ane_if(ane_bar_is_stray(header->result_bar_enable, header->spill_producer),
			      "header.result_bar_enable and l2.result_type");

	return ane_if(result->queue != regs->l2.result_queue, "result.queue and l2.result_queue") ?:
	       ane_if(result->memory_format != format,
		      "result.memory_format and common.result_format") ?:
	       ane_if(result->format_mode != (format == ANE_FORMAT_FP16),
		      "result.format_mode and common.result_format") ?:
	       ane_if(regs->l2.result_dma_format != result->format_mode,
		      "l2.result_dma_format and result.format_mode") ?:
	       ane_if(regs->l2.result_interleave != result->interleave,
		      "l2.result_interleave and result.interleave");
}

static const char *ane_coefficients_conflict(const struct ane_task *task)
{
	const struct ane_kernel_dma *kernel = &task->regs.kernel_dma;

	return ane_if(kernel->enable != ANE_ANY(kernel->stream_enable),
		      "kernel_dma.stream_enable and kernel_dma.enable") ?:
	       ane_if(task->header.kernel_bar_enable[0] != kernel->enable,
		      "header.kernel_bar_enable[0] and kernel_dma.enable") ?:
	       ane_if(kernel->enable && kernel->sparse != task->regs.ne.sparse,
		      "kernel_dma.sparse and ne.sparse");
}

/* The engine decides the result's shape: only the planar one reduces, and it changes no size. */
static const char *ane_engine_conflict(const struct ane_task *task)
{
	const struct ane_common *common = &task->regs.common;

	if (!ane_is_planar(common))
		return ane_if(task->header.enabled_cores != common->cores_log2 + 1,
			      "header.enabled_cores and common.cores_log2");

	return ane_if(task->header.enabled_cores, "header.enabled_cores and common.task_type") ?:
	       ane_if(common->in_width != common->out_width,
		      "common.in_width and common.out_width") ?:
	       ane_if(common->in_height != common->out_height,
		      "common.in_height and common.out_height") ?:
	       ane_if(common->in_channels != common->out_channels,
		      "common.in_channels and common.out_channels");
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

	what = ane_unknown_shape(&regs->common) ?: ane_unknown_depth(&regs->common) ?:
	       ane_unknown_control(task) ?: ane_unknown_source(&regs->source) ?:
	       ane_unknown_result(&regs->result) ?: ane_unknown_l2(&regs->l2) ?:
	       ane_unknown_kernel_dma(&regs->kernel_dma);
	if (what)
		return ane_task_refuse(task, why, "the value of %s is not understood", what);

	what = ane_engine_conflict(task) ?: ane_sources_conflict(task) ?:
	       ane_result_conflict(task) ?: ane_coefficients_conflict(task);
	if (what)
		return ane_task_refuse(task, why, "%s disagree", what);
	return 0;
}
