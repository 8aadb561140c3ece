/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* This directory stands in for the kernel's headers when the driver core is built in user space. */
#ifndef ANE_USERSPACE_TYPES_H
#define ANE_USERSPACE_TYPES_H

#include_next <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

typedef __u32 u32;
typedef __u64 u64;
typedef __s32 s32;

#endif
