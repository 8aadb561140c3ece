// SPDX-License-Identifier: GPL-2.0-only OR MIT

#include <linux/errno.h>

#include "ane_history.h"

/**
 * ane_history_end_job() - Record the outcome of the oldest unfinished job
 * @history: The context's history.
 * @error: 0 or a negative errno.
 */
void ane_history_end_job(struct ane_history *history, int error)
{
	u32 entry = history->oldest;

	history->ended++;
	if (!error)
		return;

	history->forgotten = history->failures[entry].job;
	history->failures[entry].job = history->ended;
	history->failures[entry].error = error;
	history->oldest = (entry + 1) % ANE_ERROR_HISTORY;
}

/**
 * ane_history_status() - Answer DRM_IOCTL_ANE_JOB_STATUS
 * @history: The history of the context that @args names.
 * @args: The ioctl's argument.
 * @why: Receives the reason for an error.
 *
 * Return: 0, -EINVAL, -ENOENT or -ESTALE.
 */
int ane_history_status(const struct ane_history *history, struct drm_ane_job_status *args,
		       struct ane_refusal *why)
{
	if (args->pad)
		return ane_refuse(why, -EINVAL, "padding is not zero");
	if (!args->job || args->job > history->submitted)
		return ane_refuse(why, -ENOENT, "job %llu has not been submitted", args->job);
	if (args->job <= history->forgotten)
		return ane_refuse(why, -ESTALE, "the outcome of job %llu is forgotten", args->job);

	args->state = args->job <= history->ended ? DRM_ANE_JOB_ENDED : DRM_ANE_JOB_PENDING;
	args->error = 0;
	for (u32 i = 0; i < ANE_ERROR_HISTORY; i++)
		if (history->failures[i].job == args->job)
			args->error = history->failures[i].error;
	return 0;
}
