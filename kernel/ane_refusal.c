// SPDX-License-Identifier: GPL-2.0-only OR MIT

#include <linux/kernel.h>

#include "ane_refusal.h"

/**
 * ane_refuse() - Record the reason for an error
 * @why: Receives the reason.
 * @error: A negative errno.
 * @format: The reason, as for printf().
 * @...: Its arguments.
 *
 * Return: @error.
 */
int ane_refuse(struct ane_refusal *why, int error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(why->text, sizeof(why->text), format, args);
	va_end(args);
	return error;
}
