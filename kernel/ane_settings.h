/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_SETTINGS_H
#define ANE_SETTINGS_H

#include "ane_task.h"

int ane_task_check_settings(const struct ane_task *task, struct ane_refusal *why);

#endif
