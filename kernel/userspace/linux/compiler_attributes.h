/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_USERSPACE_COMPILER_ATTRIBUTES_H
#define ANE_USERSPACE_COMPILER_ATTRIBUTES_H

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the name is the kernel's. */
#define __printf(string, first)	__attribute__((__format__(printf, string, first)))

#endif
