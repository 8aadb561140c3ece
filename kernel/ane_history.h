/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_HISTORY_H
#define ANE_HISTORY_H

#include <linux/types.h>

#include "ane_refusal.h"
#include "uapi/drm/ane_accel.h"

#define ANE_ERROR_HISTORY	256

/**
 * struct ane_history - The outcomes of a context's jobs; starts as zeros
 * @submitted: Number of the latest job submitted.
 * @ended: Number of the latest job to end. Jobs end in order.
 * @forgotten: Number of the latest failed job that has left @failures.
 * @failures: A ring of the latest failed jobs. Successes take no room.
 * @failures.job: The job's number, or 0 in an unused entry.
 * @failures.error: Its negative errno.
 * @oldest: The entry of @failures to replace next.
 */
struct ane_history {
	u64 submitted;
	u64 ended;
	u64 forgotten;
	struct {
		u64 job;
		int error;
	} failures[ANE_ERROR_HISTORY];
	u32 oldest;
};

void ane_history_end_job(struct ane_history *history, int error);
int ane_history_status(const struct ane_history *history, struct drm_ane_job_status *args,
		       struct ane_refusal *why);

#endif
