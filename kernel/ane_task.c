// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* How far the DMA of a task that ane_task_check_settings() accepts can reach. */

#include <linux/errno.h>
#include <linux/kernel.h>

#include "ane_task.h"

#define ANE_SOURCE_COUNT	2

/* A tensor in DRAM. Its depth is always 1. */
struct ane_surface {
	u32 groups, channels, rows, columns;
	u32 base, group_stride, plane_stride, row_stride;
	u32 interleave, element_bytes;
};

static bool ane_is_reduction(const struct ane_common *common)
{
	return common->task_type == ANE_TASK_TYPE_UNARY_REDUCE ||
	       common->task_type == ANE_TASK_TYPE_BINARY_REDUCE;
}

static u32 ane_element_bytes(u32 format)
{
	return format == ANE_FORMAT_FP16 ? 2 : 1;
}

/* Counts are below 2^17 and strides below 2^32, so the sum fits with room to spare. */
static u64 ane_surface_end(const struct ane_surface *surface)
{
	u64 row_bytes = (u64)surface->columns * surface->interleave * surface->element_bytes;

	return (u64)surface->base +
	       (u64)(surface->groups - 1) * surface->group_stride +
	       (u64)((surface->channels - 1) / surface->interleave) * surface->plane_stride +
	       (u64)(surface->rows - 1) * surface->row_stride +
	       ALIGN(row_bytes, ANE_DMA_ALIGNMENT);
}

/* One of a task's DMA engines, and the BAR that its header gives it. */
struct ane_dma {
	const char *name;
	const char *block;
	const char *bar_field;
	u32 bar;
	bool bar_enabled;
	bool writes;
};

static int ane_reach(const struct ane_task *task, const struct ane_dma *dma, u64 end,
		     struct ane_program *program, struct ane_refusal *why)
{
	if (!dma->bar_enabled)
		return ane_task_refuse(task, why, "the %s has no BAR: %s_enable is 0", dma->name,
				       dma->bar_field);
	if (dma->bar == ANE_BAR_TASKS)
		return ane_task_refuse(task, why, "the %s lies in the descriptors' BAR: %s is 0",
				       dma->name, dma->bar_field);
	if (end > ANE_IOVA_END)
		return ane_task_refuse(task, why, "the %s reaches %llu bytes, beyond any buffer",
				       dma->name, end);

	if (end > program->extent[dma->bar]) {
		program->extent[dma->bar] = end;
		program->extent_task[dma->bar] = task->index;
		program->extent_block[dma->bar] = dma->block;
	}
	program->used_bars |= BIT(dma->bar);
	if (dma->writes)
		program->written_bars |= BIT(dma->bar);
	return 0;
}

static int ane_require_size(const struct ane_task *task, u32 size, const char *field,
			    struct ane_refusal *why)
{
	return size ? 0 : ane_task_refuse(task, why, "%s is 0", field);
}

/* Whether DMA honours a broadcast is unknown, so the whole shape counts. */
static int ane_bound_source(const struct ane_task *task, u32 i, struct ane_program *program,
			    struct ane_refusal *why)
{
	const struct ane_common *common = &task->regs.common;
	const struct ane_source *source = &task->regs.source;
	const struct ane_dma dma = {
		.name = i ? "second source" : "source",
		.block = "source",
		.bar_field = "header.source_bar",
		.bar = task->header.source_bar[i],
		.bar_enabled = task->header.source_bar_enable[i],
	};
	struct ane_surface surface = {
		.groups = common->groups,
		.channels = common->in_channels,
		.rows = common->in_height,
		.columns = common->in_width,
		.base = source->base[i],
		.group_stride = source->group_stride[i],
		.plane_stride = source->plane_stride[i],
		.row_stride = source->row_stride[i],
		.interleave = source->interleave,
		.element_bytes = ane_element_bytes(source->memory_format[i]),
	};

	if (!ane_source_is_loaded(&task->regs, i))
		return 0;

	if (common->transpose_source[i] || (i && common->task_type == ANE_TASK_TYPE_GAIN_OFFSET))
		return ane_task_refuse(task, why, "with its common.%s, the %s must come from L2",
				       common->transpose_source[i] ? "transpose_source" :
								     "task_type", dma.name);

	return ane_require_size(task, surface.groups, "common.groups", why) ?:
	       ane_require_size(task, surface.channels, "common.in_channels", why) ?:
	       ane_require_size(task, surface.rows, "common.in_height", why) ?:
	       ane_require_size(task, surface.columns, "common.in_width", why) ?:
	       ane_require_size(task, surface.interleave, "source.interleave", why) ?:
	       ane_reach(task, &dma, ane_surface_end(&surface), program, why);
}

static int ane_bound_result(const struct ane_task *task, struct ane_program *program,
			    struct ane_refusal *why)
{
	const struct ane_common *common = &task->regs.common;
	const struct ane_result *result = &task->regs.result;
	const struct ane_dma dma = {
		.name = "result",
		.block = "result",
		.bar_field = "header.result_bar",
		.bar = task->header.result_bar,
		.bar_enabled = task->header.result_bar_enable,
		.writes = true,
	};
	struct ane_surface surface = {
		.groups = common->groups,
		.channels = common->out_channels,
		.rows = common->out_height * common->upsample_y,
		.columns = common->out_width * common->upsample_x,
		.base = result->base,
		.group_stride = result->group_stride,
		.plane_stride = result->plane_stride,
		.row_stride = result->row_stride,
		.interleave = result->interleave,
		.element_bytes = ane_element_bytes(result->memory_format),
	};

	if (!result->enable)
		return 0;

	if (ane_is_reduction(common)) {
		surface.rows = 1;
		surface.columns = 1;
	}
	if (common->ne_transpose_result || common->pe_transpose_result)
		swap(surface.channels, surface.columns);

	return ane_require_size(task, common->groups, "common.groups", why) ?:
	       ane_require_size(task, common->out_channels, "common.out_channels", why) ?:
	       ane_require_size(task, common->out_height, "common.out_height", why) ?:
	       ane_require_size(task, common->out_width, "common.out_width", why) ?:
	       ane_require_size(task, common->upsample_y, "common.upsample_y", why) ?:
	       ane_require_size(task, common->upsample_x, "common.upsample_x", why) ?:
	       ane_require_size(task, surface.interleave, "result.interleave", why) ?:
	       ane_reach(task, &dma, ane_surface_end(&surface), program, why);
}

static int ane_bound_stream(const struct ane_task *task, u32 core, struct ane_program *program,
			    struct ane_refusal *why)
{
	const struct ane_kernel_dma *kernel = &task->regs.kernel_dma;
	const struct ane_dma dma = {
		.name = "coefficient stream",
		.block = "kernel_dma",
		.bar_field = "header.kernel_bar",
		.bar = task->header.kernel_bar[0],
		.bar_enabled = task->header.kernel_bar_enable[0],
	};

	if (!kernel->stream_enable[core])
		return 0;

	if (!kernel->stream_bytes[core])
		return ane_task_refuse(task, why, "kernel_dma.stream_bytes[%u] is 0", core);

	return ane_reach(task, &dma, (u64)kernel->stream_base[core] + kernel->stream_bytes[core],
			 program, why);
}

/**
 * ane_task_bound_dma() - Add what a task can reach to its program's extents
 * @task: A task that ane_task_check_settings() accepts.
 * @program: Its extents and masks of BARs grow.
 * @why: Receives the reason for an error.
 *
 * Return: 0, or -EINVAL if the task's reach is unknown or out of bounds.
 */
int ane_task_bound_dma(const struct ane_task *task, struct ane_program *program,
		       struct ane_refusal *why)
{
	int ret = 0;

	for (u32 i = 0; !ret && i < ANE_SOURCE_COUNT; i++)
		ret = ane_bound_source(task, i, program, why);
	for (u32 core = 0; !ret && core < ANE_CORE_COUNT; core++)
		ret = ane_bound_stream(task, core, program, why);

	return ret ?: ane_bound_result(task, program, why);
}
