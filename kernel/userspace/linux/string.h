/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_USERSPACE_STRING_H
#define ANE_USERSPACE_STRING_H

#include <string.h>

#endif
