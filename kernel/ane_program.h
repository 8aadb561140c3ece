/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_PROGRAM_H
#define ANE_PROGRAM_H

#include "ane_task.h"
#include "uapi/drm/ane_accel.h"

u32 ane_program_image_bytes(const struct drm_ane_program_create *args);
int ane_program_validate(struct ane_program *program, u32 *image,
			 const struct drm_ane_program_create *args, struct ane_task *task,
			 struct ane_refusal *why);

#endif
