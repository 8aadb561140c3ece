/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_USERSPACE_SCHED_H
#define ANE_USERSPACE_SCHED_H

#include_next <linux/sched.h>

#define cond_resched()	do { } while (0)

#endif
