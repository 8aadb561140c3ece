/* SPDX-License-Identifier: MIT */
/*
 * The three blocking ioctls, under the names that the earlier drivers' header gave them. The
 * driver's own header describes them, as DRM_IOCTL_ANE_LEGACY_*.
 */
#ifndef ANE_LEGACY_ACCEL_H
#define ANE_LEGACY_ACCEL_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define ANE_ABI_MAJOR 1
#define ANE_TILE_COUNT 0x20 /* Base address registers. */
#define ANE_FIFO_NID 0x40   /* The network ID in the bootstrap buffer's task. */
#define ANE_CMD_GRAN 0x10   /* The weights start at `tsk_size` rounded up to this. */

#define DRM_ANE_BO_INIT 0x1
#define DRM_ANE_BO_FREE 0x2
#define DRM_ANE_SUBMIT 0x3

struct drm_ane_bo_init {
    __u32 handle;
    __u32 pad;
    __u64 size;
    __u64 offset;
};

struct drm_ane_bo_free {
    __u32 handle;
    __u32 pad;
};

struct drm_ane_submit {
    __u64 tsk_size;
    __u32 td_count;
    __u32 td_size;
    __u32 handles[ANE_TILE_COUNT];
    __u32 btsp_handle;
    __u32 pad;
};

/* DRM's letter and first driver command are spelled out, so that no <drm.h> is needed. */
#define DRM_IOCTL_ANE_BO_INIT _IOWR('d', 0x40 + DRM_ANE_BO_INIT, struct drm_ane_bo_init)
#define DRM_IOCTL_ANE_BO_FREE _IOWR('d', 0x40 + DRM_ANE_BO_FREE, struct drm_ane_bo_free)
#define DRM_IOCTL_ANE_SUBMIT _IOWR('d', 0x40 + DRM_ANE_SUBMIT, struct drm_ane_submit)

#endif
