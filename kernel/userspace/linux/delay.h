/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_USERSPACE_DELAY_H
#define ANE_USERSPACE_DELAY_H

/* The mock's clock stands still during a call. */
static inline void fsleep(unsigned long microseconds)
{
	(void)microseconds;
}

#endif
