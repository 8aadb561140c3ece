// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A job's life: built, held by its context's scheduler, run by the engine, and freed. */

#include "ane_context.h"
#include "ane_device.h"
#include "ane_gem.h"
#include "ane_image.h"
#include "ane_sched.h"
#include "ane_trace.h"

static struct ane_sched_job *to_ane_sched_job(struct drm_sched_job *base)
{
	return container_of(base, struct ane_sched_job, base);
}

/* The job may be freed as soon as its fence signals. */
static void ane_sched_job_done(struct ane_run *run, int error)
{
	struct ane_sched_job *job = container_of(run, struct ane_sched_job, run);
	struct dma_fence *fence = dma_fence_get(&job->fence->base);
	struct ane_context *context = job->context;

	/* Whoever waits for the fence may count on the room. */
	ane_charge_release(&job->charge);
	scoped_guard(spinlock_irqsave, &context->lock) {
		ane_history_end_job(&context->history, error);
		if (error)
			dma_fence_set_error(fence, error);
		dma_fence_signal_locked(fence);
	}
	dma_fence_put(fence);
}

static struct dma_fence *ane_sched_run_job(struct drm_sched_job *base)
{
	struct ane_sched_job *job = to_ane_sched_job(base);
	struct ane_host *host = &job->context->vm->ane->host;

	guard(ane_host)(host);
	ane_host_submit_locked(host, &job->run);
	return dma_fence_get(&job->fence->base);
}

static void ane_sched_free_work(struct work_struct *work)
{
	struct ane_sched_job *job = container_of(work, struct ane_sched_job, free_work);

	if (job->fence->base.error == -ETIMEDOUT)
		ane_coredump(job);
	ane_sched_job_destroy(job);
}

/* The context's next job waits for this call, so it must neither allocate nor take a dma_resv. */
static void ane_sched_free_job(struct drm_sched_job *base)
{
	struct ane_sched_job *job = to_ane_sched_job(base);

	INIT_WORK(&job->free_work, ane_sched_free_work);
	queue_work(ane_wq, &job->free_work);
}

/* There is no timedout_job(): the state machine has the watchdog. */
const struct drm_sched_backend_ops ane_sched_ops = {
	.run_job = ane_sched_run_job,
	.free_job = ane_sched_free_job,
};

struct ane_sched_job *ane_sched_job_create(struct ane_context *context, struct ane_image *image,
					   struct ane_refusal *why)
{
	struct ane_sched_job *job __free(kfree) = kzalloc_obj(*job, GFP_KERNEL_ACCOUNT);
	struct ane_fence *fence __free(kfree) = kzalloc_obj(*fence, GFP_KERNEL_ACCOUNT);
	int ret;

	if (!job || !fence)
		return ERR_PTR(-ENOMEM);

	ret = ane_charge_take(&job->charge, context->vm->account, ANE_PENDING_JOBS, 1, why) ?:
	      drm_sched_job_init(&job->base, &context->entity, 1, context, context->client_id);
	if (ret) {
		ane_charge_release(&job->charge);
		return ERR_PTR(ret);
	}

	kref_get(&image->refcount);
	job->image = image;
	job->context = ane_context_get(context);
	job->fence = no_free_ptr(fence);

	ane_image_init_job(image, &job->run.job, context->queue);
	job->run.job.guilty = &context->guilty;
	job->run.job.client = &context->vm->client;
	job->run.done = ane_sched_job_done;
	return no_free_ptr(job);
}

int ane_sched_job_bind(struct ane_sched_job *job, struct ane_file *file,
		       const struct drm_ane_binding *binding, struct ane_refusal *why)
{
	struct ane_mapping *mapping __free(ane_mapping) = ane_mapping_lookup(file, binding->handle);
	int ret;

	if (!mapping)
		return ane_refuse(why, -ENOENT, "there is no buffer %u", binding->handle);

	ret = ane_job_bind(&job->run.job, binding, ane_range_address(&mapping->range),
			   ane_mapping_size(mapping), why);
	if (!ret)
		job->mappings[binding->bar] = no_free_ptr(mapping);
	return ret;
}

/**
 * ane_sched_job_push() - Give a job its number and queue it
 * @job: The job, which is the scheduler's from here on.
 *
 * Context: The caller holds the context's submit lock.
 * Return: A reference to the fence that signals when the job has ended.
 */
struct dma_fence *ane_sched_job_push(struct ane_sched_job *job)
{
	struct ane_context *context = job->context;
	struct dma_fence *finished;

	lockdep_assert_held(&context->submit_lock);

	scoped_guard(spinlock_irq, &context->lock)
		job->number = ++context->history.submitted;
	ane_context_init_fence(context, job->fence, job->number);
	trace_ane_submit(&job->run.job, context->client_id, context->handle, job->number);

	drm_sched_job_arm(&job->base);
	finished = dma_fence_get(&job->base.s_fence->finished);
	drm_sched_entity_push_job(&job->base);
	return finished;
}

/* For a job that has ended, or was never pushed. */
void ane_sched_job_destroy(struct ane_sched_job *job)
{
	drm_sched_job_cleanup(&job->base);
	if (job->number)
		dma_fence_put(&job->fence->base);
	else
		kfree(job->fence);

	for (u32 bar = 0; bar < ANE_BAR_COUNT; bar++)
		if (job->mappings[bar])
			ane_mapping_put(job->mappings[bar]);
	ane_charge_release(&job->charge);
	ane_image_put(job->image);
	ane_context_put(job->context);
	kfree(job);
}
