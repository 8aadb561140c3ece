/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_ENGINE_H
#define ANE_ENGINE_H

#include "ane_queue.h"
#include "ane_tm.h"
#include "ane_watch.h"

#define ANE_NO_DEADLINE		(~0ull)
#define ANE_RESET_ATTEMPTS	3
/* For this long after a switch, a client goes before others of the same priority. */
#define ANE_SLICE_NS		5000000ull

/**
 * struct ane_engine_config - What the state machine needs of its host
 * @mmio: Register access. Its host pointer is passed to the hooks below too.
 * @power_cycle: Cuts the engine's power and restores it. Returns 0; -EBUSY if
 *	the power is on but some of it never went off; or another negative errno.
 * @job_done: Hands a job back, with 0 or a negative errno, exactly once. It
 *	must not call into the state machine.
 * @slot_count: 2, or 1 to keep to the sequence that is proven on silicon: a job
 *	of any priority is loaded only as it starts, into slot 0 of queue 4.
 * @polled: Do not count on the interrupt.
 * @ring_early: With two slots, ring for a context's next job while one runs.
 * @enter: Puts the idle engine in a client's address space, or for NULL in the
 *	host's, where it starts. Returns 0 or a negative errno. Only a host whose
 *	jobs have clients needs it.
 * @scrub: A job of the host's that overwrites what one client may have left for
 *	the next; it is never handed back. If NULL, the power is cycled instead.
 */
struct ane_engine_config {
	struct ane_mmio mmio;
	int (*power_cycle)(void *host);
	void (*job_done)(void *host, struct ane_job *job, int error);
	u32 slot_count;
	bool polled;
	bool ring_early;
	int (*enter)(void *host, struct ane_client *client);
	struct ane_job *scrub;
};

/**
 * struct ane_engine_counts - What has happened so far
 * @interrupted_jobs: Jobs whose end an interrupt brought to light.
 * @polled_jobs: Jobs whose end a timer found.
 * @clears: Times that one client's state was cleared for another.
 * @resets: Times that the power was cut to end a hang or a fault.
 */
struct ane_engine_counts {
	u64 interrupted_jobs;
	u64 polled_jobs;
	u64 clears;
	u64 resets;
};

/**
 * struct ane_engine - The queue state machine
 * @config: The host's hooks.
 * @queues: The queues, the most urgent first.
 * @running: The oldest job whose doorbell has been rung, or NULL.
 * @following: The job whose doorbell was rung while @running ran, or NULL.
 * @chosen: The queued job that has the next turn, while the engine is scrubbed.
 * @holder: The client whose address space the engine is in.
 * @slice_queue: The queue whose job brought @holder in.
 * @slice_end: Until when @holder is preferred there.
 * @dirty: A client's job has run since the engine was last cleared.
 * @failed_scrubs: Scrubs in a row that hung.
 * @watch: The timing of @running.
 * @deadline: When the host must call ane_engine_timer(), or ANE_NO_DEADLINE.
 *	Any call may change it.
 * @paused: No doorbell is rung.
 * @wedged: Resets have failed. No register is touched, and every job fails.
 * @counts: Statistics.
 *
 * The host serialises all calls and supplies the time in nanoseconds. It keeps
 * the engine powered while there is a running job, and for every call that may
 * start one. Nothing here allocates, and only the hooks and a reset may sleep.
 */
struct ane_engine {
	struct ane_engine_config config;
	struct ane_queue queues[ANE_QUEUE_COUNT];
	struct ane_job *running;
	struct ane_job *following;
	struct ane_job *chosen;
	struct ane_client *holder;
	u32 slice_queue;
	u64 slice_end;
	bool dirty;
	u32 failed_scrubs;
	struct ane_watch watch;
	u64 deadline;
	bool paused;
	bool wedged;
	struct ane_engine_counts counts;
};

void ane_engine_init(struct ane_engine *engine, const struct ane_engine_config *config);
void ane_engine_power_restored(struct ane_engine *engine);
void ane_engine_submit(struct ane_engine *engine, struct ane_job *job, u64 now);
void ane_engine_interrupt(struct ane_engine *engine, u64 now);
void ane_engine_timer(struct ane_engine *engine, u64 now);
void ane_engine_fault(struct ane_engine *engine, u64 now);
void ane_engine_close_client(struct ane_engine *engine, struct ane_client *client);
void ane_engine_forget_client(struct ane_engine *engine, const struct ane_client *client);
void ane_engine_set_paused(struct ane_engine *engine, bool paused, u64 now);
void ane_engine_wedge(struct ane_engine *engine);
void ane_engine_revive(struct ane_engine *engine);
void ane_engine_stop(struct ane_engine *engine);

#endif
