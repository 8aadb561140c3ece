/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_WATCH_H
#define ANE_WATCH_H

#include <linux/types.h>

/* A job has hung when this long passes without one of its tasks finishing. */
#define ANE_WATCHDOG_NS		2000000000ull
/* Only a job's end interrupts, so its progress is read this often. */
#define ANE_HEARTBEAT_NS	100000000ull
/* The shortest and the longest time between polls. */
#define ANE_MIN_POLL_NS		10000ull
#define ANE_MAX_POLL_NS		1000000ull
/* How long an idle engine has to report a job's end in the second FIFO too. */
#define ANE_EVENT_GRACE_NS	100000ull
/* The interrupt is given up after this many in a row with no event, or jobs with none. */
#define ANE_BARREN_LIMIT	32
#define ANE_MISSED_LIMIT	3

/**
 * struct ane_watch - When to look at the running job, and when to give up on it
 * @polled: The interrupt is not used, or no longer.
 * @barren: Interrupts in a row that brought no event.
 * @missed: Jobs in a row whose end a heartbeat found, and no interrupt.
 * @start_time: When the job began.
 * @look_time: When the FIFOs were last read.
 * @hang_time: When the job will count as hung.
 * @grace_end: When to stop waiting for the second FIFO; 0 until the engine is idle.
 */
struct ane_watch {
	bool polled;
	u32 barren;
	u32 missed;
	u64 start_time;
	u64 look_time;
	u64 hang_time;
	u64 grace_end;
};

void ane_watch_start(struct ane_watch *watch, u64 now);
void ane_watch_looked(struct ane_watch *watch, bool progress, u64 now);
bool ane_watch_grace_is_over(struct ane_watch *watch, u64 now);
u64 ane_watch_deadline(const struct ane_watch *watch, bool job_is_ending);
bool ane_watch_has_expired(const struct ane_watch *watch, u64 now);
void ane_watch_interrupted(struct ane_watch *watch, bool had_events);
void ane_watch_missed_interrupt(struct ane_watch *watch);

#endif
