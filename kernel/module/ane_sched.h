/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_SCHED_H
#define ANE_SCHED_H

#include <drm/gpu_scheduler.h>

#include "ane_account.h"
#include "ane_args.h"
#include "ane_host.h"

struct ane_file;

/**
 * struct ane_sched_job - A client's job, and all that it keeps alive
 * @base: The scheduler's part.
 * @run: The engine's part.
 * @context: Its context.
 * @image: Its program.
 * @mappings: The buffer of each bound BAR.
 * @fence: Its hardware fence, initialised when it is pushed.
 * @number: Its number in the context, or 0 until then.
 * @charge: Its part of the quota of jobs, until it ends.
 * @free_work: Frees it once the scheduler has finished with it.
 */
struct ane_sched_job {
	struct drm_sched_job base;
	struct ane_run run;
	struct ane_context *context;
	struct ane_image *image;
	struct ane_mapping *mappings[ANE_BAR_COUNT];
	struct ane_fence *fence;
	u64 number;
	struct ane_charge charge;
	struct work_struct free_work;
};

extern const struct drm_sched_backend_ops ane_sched_ops;

struct ane_sched_job *ane_sched_job_create(struct ane_context *context, struct ane_image *image,
					   struct ane_refusal *why);
int ane_sched_job_bind(struct ane_sched_job *job, struct ane_file *file,
		       const struct drm_ane_binding *binding, struct ane_refusal *why);
struct dma_fence *ane_sched_job_push(struct ane_sched_job *job);
void ane_sched_job_destroy(struct ane_sched_job *job);

void ane_coredump(const struct ane_sched_job *job);

#endif
