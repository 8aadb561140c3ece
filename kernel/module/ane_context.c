// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Contexts. Each has a scheduler of its own that only resolves dependencies:
 * a shared one has too few priorities and no ageing, and its timeout would count
 * a job's wait behind others. A context lives until its last job has ended, so
 * no job is ever killed in the scheduler.
 */

#include <linux/capability.h>
#include <linux/module.h>

#include <drm/drm_file.h>

#include "ane_context.h"
#include "ane_device.h"
#include "ane_file.h"
#include "ane_sched.h"
#include "ane_vm.h"

/* On the module's workqueue, which unloading drains, so this code outlasts the reference. */
static void ane_context_free(struct work_struct *work)
{
	struct ane_context *context = container_of(work, struct ane_context, work);

	kfree_rcu(context, rcu);
	module_put(THIS_MODULE);
}

static void ane_context_release_memory(struct kref *memory)
{
	struct ane_context *context = container_of(memory, struct ane_context, memory);

	INIT_WORK(&context->work, ane_context_free);
	queue_work(ane_wq, &context->work);
}

static const char *ane_fence_name(struct dma_fence *fence)
{
	return ANE_DRIVER_NAME;
}

static void ane_fence_release(struct dma_fence *fence)
{
	struct ane_context *context = container_of(fence, struct ane_fence, base)->context;

	dma_fence_free(fence);
	kref_put(&context->memory, ane_context_release_memory);
}

static const struct dma_fence_ops ane_fence_ops = {
	.get_driver_name = ane_fence_name,
	.get_timeline_name = ane_fence_name,
	.release = ane_fence_release,
};

void ane_context_init_fence(struct ane_context *context, struct ane_fence *fence, u64 number)
{
	kref_get(&context->memory);
	fence->context = context;
	dma_fence_init(&fence->base, &ane_fence_ops, &context->lock, context->fence_context,
		       number);
}

static void ane_context_take_down(struct work_struct *work)
{
	struct ane_context *context = container_of(work, struct ane_context, work);
	struct ane_host *host = &context->vm->ane->host;

	/* The last job can be freed while the scheduler's callback for it still runs. */
	mutex_lock(&host->lock);
	mutex_unlock(&host->lock);

	drm_sched_entity_fini(&context->entity);
	drm_sched_fini(&context->sched);
	mutex_destroy(&context->submit_lock);
	ane_vm_put(context->vm);
	kref_put(&context->memory, ane_context_release_memory);
}

/* Taking a scheduler down waits for its work, which the caller need not. */
static void ane_context_release(struct kref *users)
{
	struct ane_context *context = container_of(users, struct ane_context, users);

	INIT_WORK(&context->work, ane_context_take_down);
	queue_work(ane_wq, &context->work);
}

struct ane_context *ane_context_get(struct ane_context *context)
{
	kref_get(&context->users);
	return context;
}

void ane_context_put(struct ane_context *context)
{
	kref_put(&context->users, ane_context_release);
}

static int ane_context_init_scheduler(struct ane_context *context, struct device *dev)
{
	struct drm_gpu_scheduler *sched = &context->sched;
	const struct drm_sched_init_args args = {
		.ops = &ane_sched_ops,
		.submit_wq = ane_sched_wq,
		.num_rqs = DRM_SCHED_PRIORITY_COUNT,
		.credit_limit = ANE_SLOT_COUNT,
		.timeout = MAX_SCHEDULE_TIMEOUT,
		.name = ANE_DRIVER_NAME,
		.dev = dev,
	};
	int ret;

	ret = drm_sched_init(sched, &args);
	if (ret)
		return ret;

	ret = drm_sched_entity_init(&context->entity, DRM_SCHED_PRIORITY_NORMAL, &sched, 1, NULL);
	if (ret)
		drm_sched_fini(sched);
	return ret;
}

struct ane_context *ane_context_create(struct ane_file *file, s32 priority)
{
	struct ane_context *context = kzalloc_obj(*context, GFP_KERNEL_ACCOUNT);
	int ret;

	if (!context)
		return ERR_PTR(-ENOMEM);

	ret = ane_context_init_scheduler(context, file->vm->ane->drm.dev);
	if (ret) {
		kfree(context);
		return ERR_PTR(ret);
	}

	__module_get(THIS_MODULE);
	kref_init(&context->users);
	kref_init(&context->memory);
	mutex_init(&context->submit_lock);
	spin_lock_init(&context->lock);
	get_task_comm(context->comm, current);
	context->vm = ane_vm_get(file->vm);
	context->client_id = file->drm->client_id;
	context->queue = ane_priority_queue(priority);
	context->fence_context = dma_fence_context_alloc(1);
	return context;
}

/* Returns a reference, or NULL. */
struct ane_context *ane_context_lookup(struct ane_file *file, u32 handle)
{
	struct ane_context *context;

	xa_lock(&file->contexts);
	context = xa_load(&file->contexts, handle);
	if (context)
		ane_context_get(context);
	xa_unlock(&file->contexts);
	return context;
}

int ane_ioctl_context_create(struct ane_file *file, struct drm_ane_context_create *args,
			     struct ane_refusal *why)
{
	bool privileged = args->priority > DRM_ANE_PRIORITY_NORMAL && capable(CAP_SYS_NICE);
	struct ane_context *context __free(ane_context) = NULL;
	const u32 most = ane_quota(ANE_CONTEXTS);
	int ret;

	ret = ane_check_context_create(args, privileged, why);
	if (ret)
		return ret;

	context = ane_context_create(file, args->priority);
	if (IS_ERR(context))
		return PTR_ERR(context);

	/* Another thread could guess the handle and destroy it at once. */
	ane_context_get(context);
	ret = xa_alloc(&file->contexts, &context->handle, context, XA_LIMIT(1, most), GFP_KERNEL);
	if (ret) {
		ane_context_put(context);
		return ret == -EBUSY ? ane_check_quota(ANE_CONTEXTS, most, 1, why) : ret;
	}

	args->handle = context->handle;
	return 0;
}

int ane_ioctl_context_destroy(struct ane_file *file, struct drm_ane_context_destroy *args,
			      struct ane_refusal *why)
{
	struct ane_context *context;
	int ret;

	ret = ane_check_zero(args->pad, "pad", why);
	if (ret)
		return ret;

	context = xa_erase(&file->contexts, args->handle);
	if (!context)
		return ane_refuse(why, -ENOENT, "there is no context %u", args->handle);

	ane_context_put(context);
	return 0;
}

int ane_ioctl_job_status(struct ane_file *file, struct drm_ane_job_status *args,
			 struct ane_refusal *why)
{
	struct ane_context *context __free(ane_context) = ane_context_lookup(file, args->context);
	int ret;

	if (!context)
		return ane_refuse(why, -ENOENT, "there is no context %u", args->context);

	spin_lock_irq(&context->lock);
	ret = ane_history_status(&context->history, args, why);
	spin_unlock_irq(&context->lock);
	return ret;
}
