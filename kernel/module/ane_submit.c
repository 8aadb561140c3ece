// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* DRM_IOCTL_ANE_JOB_SUBMIT. All that can fail is done for every job before any is queued. */

#include <linux/dma-fence-chain.h>
#include <linux/uaccess.h>

#include <drm/drm_syncobj.h>

#include "ane_context.h"
#include "ane_file.h"
#include "ane_image.h"
#include "ane_sched.h"

/**
 * struct ane_signal - A sync object that is to receive a job's fence
 * @syncobj: The object.
 * @point: Its timeline point, or 0.
 * @chain: The link for that point, until it is used.
 */
struct ane_signal {
	struct drm_syncobj *syncobj;
	u64 point;
	struct dma_fence_chain *chain;
};

/**
 * struct ane_draft - A job that is being prepared; starts as zeros
 * @job: The job, until it is pushed.
 * @signals: Its output sync objects.
 * @signal_count: How many of them have been found.
 */
struct ane_draft {
	struct ane_sched_job *job;
	struct ane_signal *signals;
	u32 signal_count;
};

static int ane_copy_element(void *into, size_t size, const struct drm_ane_array *array, u32 index)
{
	u64 address = array->pointer + (u64)index * array->stride;

	return copy_struct_from_user(into, size, u64_to_user_ptr(address), array->stride);
}

static int ane_copy_sync(struct drm_ane_sync *sync, const struct drm_ane_array *array, u32 index,
			 struct ane_refusal *why)
{
	return ane_copy_element(sync, sizeof(*sync), array, index) ?:
	       ane_check_zero(sync->flags, "flags", why);
}

static int ane_draft_bind(struct ane_draft *draft, struct ane_file *file,
			  const struct drm_ane_array *bindings, struct ane_refusal *why)
{
	for (u32 i = 0; i < bindings->count; i++) {
		struct drm_ane_binding binding;
		int ret;

		ret = ane_copy_element(&binding, sizeof(binding), bindings, i) ?:
		      ane_sched_job_bind(draft->job, file, &binding, why);
		if (ret)
			return ret;
	}
	return ane_job_check_bound(&draft->job->run.job, why);
}

/* drm_sched_job_add_syncobj_dependency() would cut the point to 32 bits. */
static int ane_draft_add_waits(struct ane_draft *draft, struct ane_file *file,
			       const struct drm_ane_array *syncs, struct ane_refusal *why)
{
	for (u32 i = 0; i < syncs->count; i++) {
		struct drm_ane_sync sync;
		struct dma_fence *fence;
		int ret;

		ret = ane_copy_sync(&sync, syncs, i, why);
		if (ret)
			return ret;

		ret = drm_syncobj_find_fence(file->drm, sync.handle, sync.point, 0, &fence);
		if (ret)
			return ane_refuse(why, ret, "sync object %u has no fence at point %llu",
					  sync.handle, sync.point);

		ret = drm_sched_job_add_dependency(&draft->job->base, fence);
		if (ret)
			return ret;
	}
	return 0;
}

static int ane_draft_add_signals(struct ane_draft *draft, struct ane_file *file,
				 const struct drm_ane_array *syncs, struct ane_refusal *why)
{
	draft->signals = kzalloc_objs(*draft->signals, syncs->count, GFP_KERNEL_ACCOUNT);
	if (!draft->signals)
		return -ENOMEM;

	for (u32 i = 0; i < syncs->count; i++) {
		struct ane_signal *signal = &draft->signals[i];
		struct drm_ane_sync sync;
		int ret;

		ret = ane_copy_sync(&sync, syncs, i, why);
		if (ret)
			return ret;

		signal->syncobj = drm_syncobj_find(file->drm, sync.handle);
		if (!signal->syncobj)
			return ane_refuse(why, -ENOENT, "there is no sync object %u", sync.handle);
		draft->signal_count++;

		signal->point = sync.point;
		if (signal->point) {
			/* As dma_fence_chain_alloc(), but charged: a job can have 256. */
			signal->chain = kmalloc_obj(*signal->chain, GFP_KERNEL_ACCOUNT);
			if (!signal->chain)
				return -ENOMEM;
		}
	}
	return 0;
}

static int ane_draft_prepare(struct ane_draft *draft, struct ane_file *file,
			     struct ane_context *context, const struct drm_ane_job *args,
			     struct ane_refusal *why)
{
	struct ane_image *image __free(ane_image) = ane_image_lookup(file, args->program);
	struct ane_sched_job *job;

	if (!image)
		return ane_refuse(why, -ENOENT, "there is no program %u", args->program);

	job = ane_sched_job_create(context, image, why);
	if (IS_ERR(job))
		return PTR_ERR(job);

	draft->job = job;
	return ane_draft_bind(draft, file, &args->bindings, why) ?:
	       ane_draft_add_waits(draft, file, &args->in_syncs, why) ?:
	       ane_draft_add_signals(draft, file, &args->out_syncs, why);
}

static void ane_draft_push(struct ane_draft *draft)
{
	struct dma_fence *finished = ane_sched_job_push(draft->job);

	draft->job = NULL;
	for (u32 i = 0; i < draft->signal_count; i++) {
		struct ane_signal *signal = &draft->signals[i];

		if (signal->chain)
			drm_syncobj_add_point(signal->syncobj, signal->chain, finished,
					      signal->point);
		else
			drm_syncobj_replace_fence(signal->syncobj, finished);
		signal->chain = NULL;
	}
	dma_fence_put(finished);
}

static void ane_draft_fini(struct ane_draft *draft)
{
	for (u32 i = 0; i < draft->signal_count; i++) {
		dma_fence_chain_free(draft->signals[i].chain);
		drm_syncobj_put(draft->signals[i].syncobj);
	}
	kfree(draft->signals);
	if (draft->job)
		ane_sched_job_destroy(draft->job);
}

static int ane_submit_drafts(struct ane_draft *drafts, struct ane_file *file,
			     struct ane_context *context, struct drm_ane_job_submit *args,
			     struct ane_refusal *why)
{
	for (u32 i = 0; i < args->jobs.count; i++) {
		struct drm_ane_job job;
		int ret;

		ret = ane_copy_element(&job, sizeof(job), &args->jobs, i) ?:
		      ane_check_job(&job, why) ?:
		      ane_draft_prepare(&drafts[i], file, context, &job, why);
		if (ret)
			return ret;
		cond_resched();
	}

	guard(mutex)(&context->submit_lock);
	args->first_job = context->history.submitted + 1;
	for (u32 i = 0; i < args->jobs.count; i++)
		ane_draft_push(&drafts[i]);
	return 0;
}

int ane_ioctl_job_submit(struct ane_file *file, struct drm_ane_job_submit *args,
			 struct ane_refusal *why)
{
	struct ane_context *context __free(ane_context) = ane_context_lookup(file, args->context);
	struct ane_draft *drafts;
	int ret;

	ret = ane_check_submit(args, why);
	if (ret)
		return ret;
	if (!context)
		return ane_refuse(why, -ENOENT, "there is no context %u", args->context);
	if (READ_ONCE(context->guilty))
		return ane_refuse(why, -ECANCELED, "the context is banned because a job hung");

	drafts = kvzalloc_objs(*drafts, args->jobs.count, GFP_KERNEL_ACCOUNT);
	if (!drafts)
		return -ENOMEM;

	ret = ane_submit_drafts(drafts, file, context, args, why);
	for (u32 i = 0; i < args->jobs.count; i++)
		ane_draft_fini(&drafts[i]);
	kvfree(drafts);
	return ret;
}
