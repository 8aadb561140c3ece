// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The ioctls' argument checks. They see copies in kernel memory; looking up
 * handles and copying from user memory are the caller's. Each returns 0, or a
 * negative errno with the reason in @why.
 */

#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "ane_args.h"
#include "ane_history.h"

#define ANE_ARCHITECTURE	13

/* The sizes that array elements had in version 1.0, which stay valid when they grow. */
#define ANE_MIN_JOB_BYTES	56
#define ANE_MIN_BINDING_BYTES	24
#define ANE_MIN_SYNC_BYTES	16

/* The earlier drivers put the constants this far into the descriptors' buffer. */
#define ANE_LEGACY_TASKS_UNIT	16

static s32 ane_max_priority(bool privileged)
{
	return privileged ? DRM_ANE_PRIORITY_HIGHEST : DRM_ANE_PRIORITY_NORMAL;
}

/**
 * ane_describe_device() - Answer DRM_ANE_QUERY_DEVICE
 * @info: Receives the answer.
 * @chip: The SoC, or 0.
 * @slot_count: Slots in use in each queue.
 * @privileged: Whether the caller has CAP_SYS_NICE.
 */
void ane_describe_device(struct drm_ane_device_info *info, u32 chip, u32 slot_count,
			 bool privileged)
{
	*info = (struct drm_ane_device_info) {
		.architecture = ANE_ARCHITECTURE,
		.chip = chip,
		.queue_count = ANE_QUEUE_COUNT,
		.slot_count = slot_count,
		.min_priority = DRM_ANE_PRIORITY_LOWEST,
		.max_priority = ane_max_priority(privileged),
		.page_size = ANE_PAGE_BYTES,
		.max_program_tasks = ANE_TM_TASK_COUNT_MAX,
		.max_program_size = ANE_MAX_PROGRAM_BYTES,
		.max_submit_jobs = ANE_MAX_SUBMIT_JOBS,
		.max_job_syncs = ANE_MAX_JOB_SYNCS,
		.error_history = ANE_ERROR_HISTORY,
		.address_space_size = ANE_IOVA_BYTES,
		.max_job_ns = ANE_MAX_JOB_NS,
		.max_buffer_bytes = ane_quota(ANE_BUFFER_BYTES),
		.max_import_bytes = ane_quota(ANE_IMPORT_BYTES),
		.max_program_bytes = ane_quota(ANE_PROGRAM_BYTES),
		.max_pending_jobs = ane_quota(ANE_PENDING_JOBS),
		.max_contexts = ane_quota(ANE_CONTEXTS),
		.max_sync_objects = ane_quota(ANE_SYNC_OBJECTS),
	};
}

/**
 * ane_priority_queue() - Find the hardware queue of a priority
 * @priority: A priority that ane_check_context_create() accepts.
 *
 * Return: The queue. Normal priority gets queue 4, the best tried on silicon.
 */
u32 ane_priority_queue(s32 priority)
{
	return DRM_ANE_PRIORITY_HIGHEST - priority;
}

/* For padding, and for flags of which none is defined. */
int ane_check_zero(u32 value, const char *name, struct ane_refusal *why)
{
	return value ? ane_refuse(why, -EINVAL, "%s must be 0, not %#x", name, value) : 0;
}

static int ane_check_range(u64 value, u64 least, u64 most, const char *name,
			   struct ane_refusal *why)
{
	if (value < least || value > most)
		return ane_refuse(why, -EINVAL, "%s is %llu, not within %llu to %llu",
				  name, value, least, most);
	return 0;
}

static int ane_check_multiple(u64 value, u32 power_of_two, const char *name,
			      struct ane_refusal *why)
{
	if (value & (power_of_two - 1))
		return ane_refuse(why, -EINVAL, "%s is %llu, not a multiple of %u",
				  name, value, power_of_two);
	return 0;
}

static int ane_check_array(const struct drm_ane_array *array, u32 min_stride, u32 max_count,
			   const char *name, struct ane_refusal *why)
{
	if (array->count > max_count)
		return ane_refuse(why, -EINVAL, "%u %s; the limit is %u",
				  array->count, name, max_count);
	if (array->count && (array->stride < min_stride || array->stride > ANE_MAX_ARRAY_STRIDE))
		return ane_refuse(why, -EINVAL, "the %s have a stride of %u", name, array->stride);
	return 0;
}

int ane_check_query(const struct drm_ane_query *args, struct ane_refusal *why)
{
	if (args->type != DRM_ANE_QUERY_DEVICE)
		return ane_refuse(why, -EINVAL, "unknown query %u", args->type);
	return 0;
}

/* Also rounds the size up to whole pages. */
int ane_check_bo_create(struct drm_ane_bo_create *args, struct ane_refusal *why)
{
	if (!args->size)
		return ane_refuse(why, -EINVAL, "the buffer is empty");
	if (args->flags)
		return ane_check_zero(args->flags, "flags", why);
	if (args->size > ANE_IOVA_BYTES)
		return ane_refuse(why, -ENOSPC, "%llu bytes exceed the address space", args->size);

	args->size = ALIGN(args->size, ANE_PAGE_BYTES);
	return 0;
}

int ane_check_context_create(const struct drm_ane_context_create *args, bool privileged,
			     struct ane_refusal *why)
{
	if (args->priority < DRM_ANE_PRIORITY_LOWEST || args->priority > DRM_ANE_PRIORITY_HIGHEST)
		return ane_refuse(why, -EINVAL, "there is no priority %d", args->priority);
	if (args->priority > ane_max_priority(privileged))
		return ane_refuse(why, -EACCES, "priority %d needs CAP_SYS_NICE", args->priority);

	return ane_check_zero(args->flags, "flags", why) ?: ane_check_zero(args->pad, "pad", why);
}

int ane_check_program_create(const struct drm_ane_program_create *args, struct ane_refusal *why)
{
	return ane_check_zero(args->flags, "flags", why) ?:
	       ane_check_zero(args->pad, "pad", why) ?:
	       ane_check_range(args->task_count, 1, ANE_TM_TASK_COUNT_MAX, "task_count", why) ?:
	       ane_check_range(args->size, 1, ANE_MAX_PROGRAM_BYTES, "size", why) ?:
	       ane_check_multiple(args->size, sizeof(u32), "size", why) ?:
	       ane_check_range(args->first_task_size, 1, args->size, "first_task_size", why) ?:
	       ane_check_multiple(args->first_task_size, sizeof(u32), "first_task_size", why);
}

int ane_check_submit(const struct drm_ane_job_submit *args, struct ane_refusal *why)
{
	if (!args->jobs.count)
		return ane_refuse(why, -EINVAL, "there are no jobs");

	return ane_check_zero(args->flags, "flags", why) ?:
	       ane_check_array(&args->jobs, ANE_MIN_JOB_BYTES, ANE_MAX_SUBMIT_JOBS, "jobs", why);
}

int ane_check_job(const struct drm_ane_job *args, struct ane_refusal *why)
{
	return ane_check_zero(args->flags, "flags", why) ?:
	       ane_check_array(&args->bindings, ANE_MIN_BINDING_BYTES, DRM_ANE_MAX_BINDINGS,
			       "bindings", why) ?:
	       ane_check_array(&args->in_syncs, ANE_MIN_SYNC_BYTES, ANE_MAX_JOB_SYNCS,
			       "in_syncs", why) ?:
	       ane_check_array(&args->out_syncs, ANE_MIN_SYNC_BYTES, ANE_MAX_JOB_SYNCS,
			       "out_syncs", why);
}

/**
 * ane_check_legacy_submit() - Check DRM_IOCTL_ANE_LEGACY_SUBMIT and find its program
 * @args: The ioctl's argument.
 * @tasks_bo_size: Size of BAR 0's buffer.
 * @bootstrap_bo_size: Size of the first task's buffer.
 * @program: Receives checked arguments for a program, all but its pointer.
 * @why: Receives the reason for an error.
 *
 * Return: 0 or -EINVAL.
 */
int ane_check_legacy_submit(const struct drm_ane_legacy_submit *args, u64 tasks_bo_size,
			    u64 bootstrap_bo_size, struct drm_ane_program_create *program,
			    struct ane_refusal *why)
{
	*program = (struct drm_ane_program_create) {
		.size = args->tsk_size,
		.first_task_size = args->td_size,
		.task_count = args->td_count,
	};

	return ane_check_zero(args->pad, "pad", why) ?:
	       ane_check_zero(args->handles[ANE_BAR_CONSTANTS], "the handle of BAR 1", why) ?:
	       ane_check_range(args->tsk_size, 1, tasks_bo_size - 1, "tsk_size", why) ?:
	       ane_check_range(args->td_size, 1, bootstrap_bo_size, "td_size", why) ?:
	       ane_check_program_create(program, why);
}

/**
 * ane_legacy_binding() - Find what DRM_IOCTL_ANE_LEGACY_SUBMIT binds to a BAR
 * @args: An argument that ane_check_legacy_submit() accepts.
 * @program: Its validated descriptors.
 * @bar: The BAR.
 * @binding: Receives the binding, just large enough for @program.
 *
 * Return: Whether the BAR is bound.
 */
bool ane_legacy_binding(const struct drm_ane_legacy_submit *args,
			const struct ane_program *program, u32 bar,
			struct drm_ane_binding *binding)
{
	*binding = (struct drm_ane_binding) {
		.bar = bar,
		.handle = args->handles[bar],
		.size = program->extent[bar] ?: 1,
	};

	/*
	 * ane_job_bind() refuses an offset that DMA cannot start at. Rounding it
	 * further would read the wrong weights, and Apple's programs never need it.
	 */
	if (bar == ANE_BAR_CONSTANTS && (program->used_bars & BIT(bar))) {
		binding->handle = args->handles[ANE_BAR_TASKS];
		binding->offset = ALIGN(args->tsk_size, ANE_LEGACY_TASKS_UNIT);
	}
	return bar != ANE_BAR_TASKS && binding->handle;
}

/**
 * ane_job_init() - Start a job with no buffers bound
 * @job: The job.
 * @program: What it runs.
 * @image: Device address of the program's image.
 * @queue: The hardware queue of its context.
 */
void ane_job_init(struct ane_job *job, const struct ane_program *program, u32 image, u32 queue)
{
	memset(job, 0, sizeof(*job));
	job->program = program;
	job->bars[ANE_BAR_TASKS] = image;
	job->queue = queue;
}

/**
 * ane_job_bind() - Check a binding and point a BAR at it
 * @job: The job.
 * @binding: What the user asked for.
 * @bo_address: Device address of the buffer that @binding names.
 * @bo_size: Its size.
 * @why: Receives the reason for an error.
 *
 * Return: 0 or -EINVAL.
 */
int ane_job_bind(struct ane_job *job, const struct drm_ane_binding *binding, u32 bo_address,
		 u64 bo_size, struct ane_refusal *why)
{
	u32 bar = binding->bar;
	int ret;

	ret = ane_check_range(bar, ANE_BAR_TASKS + 1, ANE_BAR_COUNT - 1, "the BAR", why) ?:
	      ane_check_multiple(binding->offset, DRM_ANE_BINDING_ALIGNMENT, "the offset", why);
	if (ret)
		return ret;

	if (job->bound_bars & BIT(bar))
		return ane_refuse(why, -EINVAL, "BAR %u is bound twice", bar);
	if (!binding->size || binding->size > bo_size || binding->offset > bo_size - binding->size)
		return ane_refuse(why, -EINVAL, "BAR %u: %llu bytes at %llu in a buffer of %llu",
				  bar, binding->size, binding->offset, bo_size);
	if (binding->size < job->program->extent[bar])
		return ane_refuse(why, -EINVAL,
				  "task %u: its sizes and %s addresses reach %u bytes of BAR %u, which has %llu",
				  job->program->extent_task[bar], job->program->extent_block[bar],
				  job->program->extent[bar], bar, binding->size);

	job->bars[bar] = bo_address + binding->offset;
	job->bound_bars |= BIT(bar);
	return 0;
}

/**
 * ane_job_check_bound() - Check that every BAR which the program uses is bound
 * @job: The job.
 * @why: Receives the reason for an error.
 *
 * Return: 0 or -EINVAL.
 */
int ane_job_check_bound(const struct ane_job *job, struct ane_refusal *why)
{
	for (u32 bar = 0; bar < ANE_BAR_COUNT; bar++)
		if (job->program->used_bars & ~job->bound_bars & BIT(bar))
			return ane_refuse(why, -EINVAL, "BAR %u is used but not bound", bar);
	return 0;
}
