/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_USERSPACE_KERNEL_H
#define ANE_USERSPACE_KERNEL_H

#include <stdarg.h>
#include <stdio.h>

#define ALIGN(value, unit)	(((value) + (unit) - 1) / (unit) * (unit))
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define BIT(n)			(1UL << (n))
#define clamp(value, low, high)	min(max(value, low), high)
#define max(a, b)		((a) > (b) ? (a) : (b))
#define min(a, b)		((a) < (b) ? (a) : (b))
#define swap(a, b)		do { __typeof__(a) old = (a); (a) = (b); (b) = old; } while (0)

#endif
