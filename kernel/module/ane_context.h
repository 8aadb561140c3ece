/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_CONTEXT_H
#define ANE_CONTEXT_H

#include <linux/sched.h>

#include <drm/gpu_scheduler.h>

#include "ane_history.h"

struct ane_file;

/**
 * struct ane_context - An ordered stream of jobs
 * @users: Held by its handle and by each job. The last takes the scheduler down.
 * @memory: Held by @users together and by each fence, since a scheduler's fences
 *	point back at it for as long as user space keeps them.
 * @work: Queued when either count reaches zero.
 * @rcu: For freeing.
 * @vm: Its file's address space.
 * @client_id: Its file's DRM client ID.
 * @handle: Its handle; 0 for the context of the legacy ioctl.
 * @comm: The process that created it.
 * @queue: The hardware queue of its priority.
 * @sched: Holds jobs back until their dependencies have signalled, and no more.
 * @entity: The scheduler's only entity.
 * @submit_lock: Keeps jobs' numbers, fences and places in the queue in one order.
 * @fence_context: The timeline of its jobs' hardware fences.
 * @lock: Guards @history, and is those fences' lock.
 * @history: What became of its jobs.
 * @guilty: Set by the state machine when one of them has hung.
 */
struct ane_context {
	struct kref users;
	struct kref memory;
	struct work_struct work;
	struct rcu_head rcu;
	struct ane_vm *vm;
	u64 client_id;
	u32 handle;
	char comm[TASK_COMM_LEN];
	u32 queue;
	struct drm_gpu_scheduler sched;
	struct drm_sched_entity entity;
	struct mutex submit_lock; /* see above */
	u64 fence_context;
	spinlock_t lock; /* see above */
	struct ane_history history;
	bool guilty;
};

/**
 * struct ane_fence - Signals when the engine has handed a job back
 * @base: The fence.
 * @context: The job's context, whose memory it keeps.
 */
struct ane_fence {
	struct dma_fence base;
	struct ane_context *context;
};

struct ane_context *ane_context_create(struct ane_file *file, s32 priority);
struct ane_context *ane_context_lookup(struct ane_file *file, u32 handle);
struct ane_context *ane_context_get(struct ane_context *context);
void ane_context_put(struct ane_context *context);
void ane_context_init_fence(struct ane_context *context, struct ane_fence *fence, u64 number);

DEFINE_FREE(ane_context, struct ane_context *, if (!IS_ERR_OR_NULL(_T)) ane_context_put(_T))

#endif
