/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_ENGINE_H
#define ANE_ENGINE_H

#include "ane_tm.h"

/* A job has hung when this long passes without one of its tasks finishing. */
#define ANE_WATCHDOG_NS		2000000000ull
/* No interrupt marks the idle bit, so it is polled if it lags the finish events. */
#define ANE_IDLE_POLL_NS	10000ull
#define ANE_NO_DEADLINE		(~0ull)
/* A queue gains one level of priority each time it has been passed over this often. */
#define ANE_AGEING_STEP		4
#define ANE_RESET_ATTEMPTS	3

/**
 * struct ane_engine_config - What the state machine needs of its host
 * @mmio: Register access. Its host pointer is passed to the hooks below too.
 * @power_cycle: Cuts the engine's power and restores it. Returns 0 or a
 *	negative errno. Only ane_engine_timer() and ane_engine_stop() call it.
 * @job_done: Hands a job back, with 0 or a negative errno, exactly once. It
 *	must not call into the state machine.
 * @slot_count: 2, or 1 to keep to the sequence that is proven on silicon: a job
 *	of any priority is loaded only as it starts, into slot 0 of queue 4.
 */
struct ane_engine_config {
	struct ane_mmio mmio;
	int (*power_cycle)(void *host);
	void (*job_done)(void *host, struct ane_job *job, int error);
	u32 slot_count;
};

/**
 * struct ane_queue - The jobs of one priority, oldest first
 * @first: The oldest, or NULL. The leading jobs are the ones in slots.
 * @last: The newest, if there is a first.
 * @busy_slots: Bit n is set while slot n holds a job.
 * @age: Doorbells rung for other queues while @first has been waiting.
 */
struct ane_queue {
	struct ane_job *first;
	struct ane_job *last;
	u32 busy_slots;
	u32 age;
};

/**
 * struct ane_engine - The queue state machine
 * @config: The host's hooks.
 * @queues: The queues, the most urgent first.
 * @running: The job whose doorbell has been rung, or NULL.
 * @finished_fifos: Bit n is set once FIFO n has reported the end of @running.
 * @start_time: When the doorbell of @running was rung.
 * @hang_time: When @running will count as hung.
 * @deadline: When the host must call ane_engine_timer(), or ANE_NO_DEADLINE.
 *	Any call may change it.
 * @wedged: Resets have failed. DMA may still be running, so the host must not
 *	reuse the pages of the jobs that were handed back.
 *
 * The host serialises all calls, keeps the engine powered, and supplies the
 * time in nanoseconds. Nothing here allocates or waits.
 */
struct ane_engine {
	struct ane_engine_config config;
	struct ane_queue queues[ANE_QUEUE_COUNT];
	struct ane_job *running;
	u32 finished_fifos;
	u64 start_time;
	u64 hang_time;
	u64 deadline;
	bool wedged;
};

void ane_engine_init(struct ane_engine *engine, const struct ane_engine_config *config);
void ane_engine_submit(struct ane_engine *engine, struct ane_job *job, u64 now);
void ane_engine_interrupt(struct ane_engine *engine, u64 now);
void ane_engine_timer(struct ane_engine *engine, u64 now);
void ane_engine_stop(struct ane_engine *engine);

#endif
