// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The quota of sync objects, which the DRM core neither limits nor charges to a
 * cgroup. A call's result does not tell whether it made a handle, so they are
 * not counted. The core gives out the lowest free one, and there is room for as
 * long as one within the quota is free.
 */

#include <drm/drm_file.h>
#include <drm/drm_ioctl.h>
#include <drm/drm_syncobj.h>

#include "ane_file.h"

/* Starts where the last search ended, so that filling the table takes linear time. */
static bool ane_has_free_handle(struct ane_file *file)
{
	const u32 most = ane_quota(ANE_SYNC_OBJECTS);

	for (u32 tried = 0; tried < most; tried++) {
		struct drm_syncobj *syncobj = drm_syncobj_find(file->drm, file->syncobj_hint + 1);

		if (!syncobj)
			return true;

		drm_syncobj_put(syncobj);
		file->syncobj_hint = (file->syncobj_hint + 1) % most;
		cond_resched();
	}
	return false;
}

/* Passes on one of the core's ioctls that may give the file another sync object. */
long ane_syncobj_add(struct file *filp, unsigned int cmd, unsigned long arg)
{
	struct drm_file *drm_file = filp->private_data;
	struct ane_file *file = drm_file->driver_priv;
	long ret;

	if (mutex_lock_killable(&file->syncobj_lock))
		return -EINTR;

	ret = ane_has_free_handle(file) ? drm_ioctl(filp, cmd, arg) : -EDQUOT;
	mutex_unlock(&file->syncobj_lock);
	return ret;
}
