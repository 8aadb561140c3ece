// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The watchdog, the polling intervals, and how far the interrupt is trusted. */

#include <linux/kernel.h>

#include "ane_job.h"
#include "ane_watch.h"

/* A poll finds a job's end late by at most this part of its length. */
#define ANE_POLL_FRACTION	8

void ane_watch_start(struct ane_watch *watch, u64 now)
{
	watch->start_time = now;
	watch->grace_end = 0;
	ane_watch_looked(watch, true, now);
}

void ane_watch_looked(struct ane_watch *watch, bool progress, u64 now)
{
	watch->look_time = now;
	if (progress)
		watch->hang_time = min(now + ANE_WATCHDOG_NS, watch->start_time + ANE_MAX_JOB_NS);
}

/* The first call for a job starts the grace, which the watchdog must not cut short. */
bool ane_watch_grace_is_over(struct ane_watch *watch, u64 now)
{
	if (!watch->grace_end) {
		watch->grace_end = now + ANE_EVENT_GRACE_NS;
		ane_watch_looked(watch, true, now);
	}
	return now >= watch->grace_end;
}

/* No interrupt marks the idle bit, so a job that is ending is always polled. */
u64 ane_watch_deadline(const struct ane_watch *watch, bool job_is_ending)
{
	u64 interval = ANE_HEARTBEAT_NS;

	if (job_is_ending)
		interval = ANE_MIN_POLL_NS;
	else if (watch->polled)
		interval = clamp((watch->look_time - watch->start_time) / ANE_POLL_FRACTION,
				 ANE_MIN_POLL_NS, ANE_MAX_POLL_NS);

	return min(watch->look_time + interval, watch->hang_time);
}

/* A host that was itself stalled has not been looking, and cannot tell. */
bool ane_watch_has_expired(const struct ane_watch *watch, u64 now)
{
	return now >= watch->hang_time && watch->look_time + ANE_HEARTBEAT_NS >= watch->hang_time;
}

void ane_watch_interrupted(struct ane_watch *watch, bool had_events)
{
	if (had_events) {
		watch->barren = 0;
		watch->missed = 0;
	} else if (++watch->barren >= ANE_BARREN_LIMIT) {
		watch->polled = true;
	}
}

void ane_watch_missed_interrupt(struct ane_watch *watch)
{
	if (!watch->polled && ++watch->missed >= ANE_MISSED_LIMIT)
		watch->polled = true;
}
