/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Gives kernels back to 6.12 the current interfaces that the driver uses. Kbuild
 * includes it ahead of each file; a copy inside the kernel's tree would drop it.
 *
 * Stable kernels take in newer interfaces, so version numbers tell nothing.
 * Kbuild compiles each test below, and defines ANE_HAVE_x if ANE_TRY_x passes.
 */
#ifndef ANE_COMPAT_H
#define ANE_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/pm_runtime.h>
#include <linux/slab.h>

#include <drm/drm_gem.h>
#include <drm/gpu_scheduler.h>

#ifdef ANE_TRY

static inline void ane_try(void)
{
#if defined(ANE_TRY_HRTIMER_SETUP)
	hrtimer_setup(NULL, NULL, 0, 0);
#elif defined(ANE_TRY_GEM_IS_IMPORTED)
	drm_gem_is_imported(NULL);
#elif defined(ANE_TRY_SCHED_INIT_ARGS)
	drm_sched_init(NULL, NULL);
#elif defined(ANE_TRY_SCHED_CLIENT_ID)
	drm_sched_job_init(NULL, NULL, 0, NULL, 0);
#endif
}

#else /* ANE_TRY */

#include "ane_features.h"

#ifndef ANE_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifndef ANE_HAVE_GEM_IS_IMPORTED
static inline bool drm_gem_is_imported(const struct drm_gem_object *obj)
{
	return obj->import_attach;
}
#endif

#ifndef ANE_HAVE_SCHED_INIT_ARGS
struct drm_sched_init_args {
	const struct drm_sched_backend_ops *ops;
	struct workqueue_struct *submit_wq;
	u32 num_rqs;
	u32 credit_limit;
	long timeout;
	const char *name;
	struct device *dev;
};

static inline int ane_sched_init(struct drm_gpu_scheduler *sched,
				 const struct drm_sched_init_args *args)
{
	return drm_sched_init(sched, args->ops, args->submit_wq, args->num_rqs, args->credit_limit,
			      0, args->timeout, NULL, NULL, args->name, args->dev);
}

#define drm_sched_init ane_sched_init
#endif

#ifndef ANE_HAVE_SCHED_CLIENT_ID
static inline int ane_sched_job_init(struct drm_sched_job *job, struct drm_sched_entity *entity,
				     u32 credits, void *owner, u64 client_id)
{
	return drm_sched_job_init(job, entity, credits, owner);
}

#define drm_sched_job_init ane_sched_job_init
#endif

#ifndef kzalloc_obj
#define ANE_GFP(...)			(__VA_ARGS__ + 0 ?: GFP_KERNEL)
#define kmalloc_obj(obj, ...)		kmalloc(sizeof(obj), ANE_GFP(__VA_ARGS__))
#define kzalloc_obj(obj, ...)		kzalloc(sizeof(obj), ANE_GFP(__VA_ARGS__))
#define kmalloc_objs(obj, n, ...)	kmalloc_array(n, sizeof(obj), ANE_GFP(__VA_ARGS__))
#define kzalloc_objs(obj, n, ...)	kcalloc(n, sizeof(obj), ANE_GFP(__VA_ARGS__))
#define kvmalloc_objs(obj, n, ...)	kvmalloc_array(n, sizeof(obj), ANE_GFP(__VA_ARGS__))
#define kvzalloc_objs(obj, n, ...)	kvcalloc(n, sizeof(obj), ANE_GFP(__VA_ARGS__))
#endif

/* No test can tell whether this marks the device busy by itself, and twice does no harm. */
static inline void ane_put_autosuspend(struct device *dev)
{
	pm_runtime_mark_last_busy(dev);
	pm_runtime_put_autosuspend(dev);
}

#define pm_runtime_put_autosuspend ane_put_autosuspend

#endif /* ANE_TRY */
#endif
