// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The three ioctls of the earlier drivers, over the new ones. They know no ENOENT. */

#include <drm/drm_gem.h>

#include "ane_context.h"
#include "ane_file.h"
#include "ane_gem.h"
#include "ane_image.h"
#include "ane_sched.h"

int ane_ioctl_legacy_bo_init(struct ane_file *file, struct drm_ane_legacy_bo_init *args,
			     struct ane_refusal *why)
{
	struct drm_ane_bo_create create = { .size = args->size };
	struct drm_ane_bo_mmap_offset offset = {};
	int ret;

	ret = ane_check_zero(args->pad, "pad", why) ?: ane_ioctl_bo_create(file, &create, why);
	if (ret)
		return ret;

	offset.handle = create.handle;
	ret = ane_ioctl_bo_mmap_offset(file, &offset, why);
	args->handle = create.handle;
	args->offset = offset.offset;
	return ret;
}

int ane_ioctl_legacy_bo_free(struct ane_file *file, struct drm_ane_legacy_bo_free *args,
			     struct ane_refusal *why)
{
	return ane_check_zero(args->pad, "pad", why) ?:
	       drm_gem_handle_delete(file->drm, args->handle);
}

/* These programs know nothing of bans, so they get a new context after a hang. */
static struct ane_context *ane_legacy_context(struct ane_file *file)
{
	struct ane_context *old, *context;

	guard(mutex)(&file->legacy_lock);
	old = file->legacy_context;
	if (old && !READ_ONCE(old->guilty))
		return ane_context_get(old);

	context = ane_context_create(file, DRM_ANE_PRIORITY_NORMAL);
	if (IS_ERR(context))
		return context;

	if (old)
		ane_context_put(old);
	file->legacy_context = ane_context_get(context);
	return context;
}

/* The descriptors may have been edited since the last call, so nothing is cached. */
static struct ane_image *ane_legacy_image(struct ane_file *file,
					  const struct drm_ane_legacy_submit *args,
					  struct ane_refusal *why)
{
	struct ane_mapping *tasks __free(ane_mapping) =
		ane_mapping_lookup(file, args->handles[ANE_BAR_TASKS]);
	struct ane_mapping *first __free(ane_mapping) = ane_mapping_lookup(file, args->btsp_handle);
	struct drm_ane_program_create create;
	struct ane_image *image;
	int ret;

	if (!tasks || !first)
		return ERR_PTR(ane_refuse(why, -EINVAL, "a buffer of descriptors is missing"));

	ret = ane_check_legacy_submit(args, ane_mapping_size(tasks), ane_mapping_size(first),
				      &create, why);
	if (ret)
		return ERR_PTR(ret);

	image = ane_image_alloc(file->vm, &create, why);
	if (IS_ERR(image))
		return image;

	ret = ane_mapping_read(tasks, image->descriptors, create.size) ?:
	      ane_mapping_read(first, image->descriptors, create.first_task_size) ?:
	      ane_image_seal(image, &create, why);
	if (ret) {
		ane_image_put(image);
		return ERR_PTR(ret);
	}
	return image;
}

static int ane_legacy_bind(struct ane_sched_job *job, struct ane_file *file,
			   const struct drm_ane_legacy_submit *args, struct ane_refusal *why)
{
	for (u32 bar = 0; bar < ANE_BAR_COUNT; bar++) {
		struct drm_ane_binding binding;

		if (ane_legacy_binding(args, &job->image->program, bar, &binding) &&
		    ane_sched_job_bind(job, file, &binding, why))
			return -EINVAL;
	}
	return ane_job_check_bound(&job->run.job, why);
}

struct ane_legacy_wait {
	struct dma_fence_cb callback;
	struct completion ended;
};

static void ane_legacy_wake(struct dma_fence *fence, struct dma_fence_cb *callback)
{
	complete(&container_of(callback, struct ane_legacy_wait, callback)->ended);
}

/* Restarting the call after a signal would run the job twice. */
static int ane_legacy_wait(struct dma_fence *finished)
{
	struct ane_legacy_wait wait;
	int ret = 0;

	init_completion(&wait.ended);
	if (!dma_fence_add_callback(finished, &wait.callback, ane_legacy_wake)) {
		ret = wait_for_completion_state(&wait.ended, TASK_KILLABLE | TASK_FREEZABLE);
		dma_fence_remove_callback(finished, &wait.callback);
	}
	return ret ? -EINTR : finished->error;
}

int ane_ioctl_legacy_submit(struct ane_file *file, struct drm_ane_legacy_submit *args,
			    struct ane_refusal *why)
{
	struct ane_image *image __free(ane_image) = ane_legacy_image(file, args, why);
	struct ane_context *context __free(ane_context) = ane_legacy_context(file);
	struct dma_fence *finished;
	struct ane_sched_job *job;
	int ret;

	ret = PTR_ERR_OR_ZERO(image) ?: PTR_ERR_OR_ZERO(context);
	if (ret)
		return ret;

	job = ane_sched_job_create(context, image, why);
	if (IS_ERR(job))
		return PTR_ERR(job);

	ret = ane_legacy_bind(job, file, args, why);
	if (ret) {
		ane_sched_job_destroy(job);
		return ret;
	}

	scoped_guard(mutex, &context->submit_lock)
		finished = ane_sched_job_push(job);
	ret = ane_legacy_wait(finished);
	dma_fence_put(finished);
	return ret;
}
