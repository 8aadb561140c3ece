/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_JOB_H
#define ANE_JOB_H

#include <linux/types.h>

#include "registers/ane_regs.h"

/**
 * struct ane_program - What validation learned of a chain of tasks
 * @task_count: Tasks in the chain.
 * @first_task_words: Length of the first.
 * @entry: For each slot, the offset in the image of a first task that carries
 *	the slot's network ID.
 * @used_bars: Bit n is set if some DMA goes through BAR n.
 * @written_bars: Bit n is set if that DMA writes.
 * @extent: For each BAR, the bytes from its base that DMA can reach.
 * @extent_task: The task that reaches so far, for a refusal's message.
 * @extent_block: The name of the registers by which it does.
 */
struct ane_program {
	u32 task_count;
	u32 first_task_words;
	u32 entry[ANE_SLOT_COUNT];
	u32 used_bars;
	u32 written_bars;
	u32 extent[ANE_BAR_COUNT];
	u32 extent_task[ANE_BAR_COUNT];
	const char *extent_block[ANE_BAR_COUNT];
};

/**
 * struct ane_client - An address space, and the engine's account of it
 * @closed: Set by the host. The client's jobs that have not started are cancelled.
 * @busy_ns: Time for which its jobs have held the engine.
 */
struct ane_client {
	bool closed;
	u64 busy_ns;
};

/**
 * struct ane_job - One run of a program; its owner embeds it
 * @program: What to run. It must outlive the job.
 * @bars: Device addresses. BAR 0 is the program's image.
 * @bound_bars: Bit n is set once BAR n has been bound.
 * @queue: The queue that it waits in, which sets its priority.
 * @guilty: NULL, or a flag that the jobs of one context share, all in one queue.
 *	The engine sets it when one of them hangs, and runs no more of them.
 * @client: Whose addresses @bars are; NULL for the host's own.
 * @slot: The engine's: where the job is loaded, or ANE_NO_SLOT.
 * @tm_queue: The engine's: the hardware queue that @slot belongs to.
 * @tasks_done: The engine's: how many tasks are known to have finished.
 * @finished_fifos: The engine's: bit n is set once FIFO n has reported the last.
 * @next: The engine's: the job after this one in its queue.
 */
struct ane_job {
	const struct ane_program *program;
	u32 bars[ANE_BAR_COUNT];
	u32 bound_bars;
	u32 queue;
	bool *guilty;
	struct ane_client *client;
	u32 slot;
	u32 tm_queue;
	u32 tasks_done;
	u32 finished_fifos;
	struct ane_job *next;
};

#define ANE_NO_SLOT		ANE_SLOT_COUNT
/* The queue that existing drivers use on silicon. */
#define ANE_PROVEN_QUEUE	4

/*
 * A job has hung when it has run this long, even if tasks still finish. Whole
 * networks are reported to take up to 0.2 s on silicon.
 */
#define ANE_MAX_JOB_NS	60000000000ull

/* DMA at or above this address fails on silicon. */
#define ANE_IOVA_END	0xe0000000u

/*
 * Guess: the doorbell starts the valid slot whose network ID is the first
 * task's. Only 0x40, in slot 0, has run on silicon.
 */
static inline u32 ane_network_id(u32 slot)
{
	return slot ? 0x60 : 0x40;
}

#endif
