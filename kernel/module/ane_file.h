/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_FILE_H
#define ANE_FILE_H

#include <linux/fs.h>
#include <linux/mutex.h>
#include <linux/xarray.h>

#include "ane_args.h"

/**
 * struct ane_file - An open file
 * @drm: The DRM core's part.
 * @vm: Its address space.
 * @contexts: &struct ane_context by handle.
 * @images: &struct ane_image by the handle of its program.
 * @legacy_lock: Guards @legacy_context.
 * @legacy_context: Where DRM_IOCTL_ANE_LEGACY_SUBMIT runs its jobs, or NULL.
 * @syncobj_lock: Held while a sync object is added. Guards @syncobj_hint.
 * @syncobj_hint: The handle after this was free when last looked at.
 */
struct ane_file {
	struct drm_file *drm;
	struct ane_vm *vm;
	struct xarray contexts;
	struct xarray images;
	struct mutex legacy_lock; /* see above */
	struct ane_context *legacy_context;
	struct mutex syncobj_lock; /* see above */
	u32 syncobj_hint;
};

/* The ioctls. Each returns 0, or a negative errno, perhaps with a reason for the debug log. */
#define ANE_IOCTL_HANDLER(name) \
	int ane_ioctl_##name(struct ane_file *file, struct drm_ane_##name *args, \
			     struct ane_refusal *why)

ANE_IOCTL_HANDLER(bo_create);
ANE_IOCTL_HANDLER(bo_mmap_offset);
ANE_IOCTL_HANDLER(context_create);
ANE_IOCTL_HANDLER(context_destroy);
ANE_IOCTL_HANDLER(program_create);
ANE_IOCTL_HANDLER(program_destroy);
ANE_IOCTL_HANDLER(job_submit);
ANE_IOCTL_HANDLER(job_status);
ANE_IOCTL_HANDLER(legacy_bo_init);
ANE_IOCTL_HANDLER(legacy_bo_free);
ANE_IOCTL_HANDLER(legacy_submit);

long ane_syncobj_add(struct file *filp, unsigned int cmd, unsigned long arg);

extern const struct drm_driver ane_drm_driver;

#endif
