/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_BUILTIN_H
#define ANE_BUILTIN_H

#include "ane_task.h"
#include "uapi/drm/ane_accel.h"

/**
 * enum ane_builtin - The driver's own programs
 * @ANE_BUILTIN_COPY: Copies ANE_BUILTIN_ROW_BYTES of fp16 values from
 *	ANE_BAR_CONSTANTS to ANE_BAR_FIRST_IO.
 * @ANE_BUILTIN_LONG_COPY: Does that over and over, so that it is still running
 *	when the next job has been loaded.
 * @ANE_BUILTIN_SCRUB: Overwrites every register, every core's kernel memory and
 *	all of L2, from ANE_BUILTIN_ZERO_BYTES of zeros at ANE_BAR_CONSTANTS.
 * @ANE_BUILTIN_COUNT: How many there are.
 */
enum ane_builtin {
	ANE_BUILTIN_COPY,
	ANE_BUILTIN_LONG_COPY,
	ANE_BUILTIN_SCRUB,
	ANE_BUILTIN_COUNT
};

#define ANE_BUILTIN_ROW_BYTES	256
#define ANE_BUILTIN_ZERO_BYTES	(ANE_L2_BYTES / 2)

struct drm_ane_program_create ane_builtin_describe(enum ane_builtin which);
void ane_builtin_write(enum ane_builtin which, u32 *descriptors, struct ane_task *task);

#endif
