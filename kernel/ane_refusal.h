/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_REFUSAL_H
#define ANE_REFUSAL_H

#include <linux/compiler_attributes.h>

/**
 * struct ane_refusal - Why a request was refused, for the debug log
 * @text: One line, with no newline.
 */
struct ane_refusal {
	char text[128];
};

__printf(3, 4)
int ane_refuse(struct ane_refusal *why, int error, const char *format, ...);

#endif
