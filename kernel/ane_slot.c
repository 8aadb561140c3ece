// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Which job is in which slot. Jobs wait there while another runs, so that
 * starting one takes a few register accesses. The slots only ever hold jobs of
 * the client whose address space the engine is in.
 */

#include <linux/kernel.h>

#include "ane_slot.h"

#define ANE_ALL_SLOTS	(BIT(ANE_SLOT_COUNT) - 1)

static bool ane_engine_is_serial(const struct ane_engine *engine)
{
	return engine->config.slot_count == 1;
}

/* Takes the lowest free slot, so that a lone job runs from the one proven on silicon. */
void ane_slot_load(struct ane_engine *engine, struct ane_job *job)
{
	struct ane_queue *queue = &engine->queues[job->queue];

	if (job->slot != ANE_NO_SLOT)
		return;

	/* Jobs that were banned after they were loaded may still hold both. */
	if (queue->busy_slots == ANE_ALL_SLOTS)
		ane_slots_empty(engine);

	job->tm_queue = ane_engine_is_serial(engine) ? ANE_PROVEN_QUEUE : job->queue;
	if (!queue->busy_slots)
		ane_tm_set_queue_in_use(&engine->config.mmio, job->tm_queue, true);

	job->slot = queue->busy_slots & BIT(0) ? 1 : 0;
	queue->busy_slots |= BIT(job->slot);
	ane_tm_load_slot(&engine->config.mmio, job, engine->config.slot_count);
}

void ane_slot_unload(struct ane_engine *engine, struct ane_job *job)
{
	struct ane_queue *queue = &engine->queues[job->queue];

	if (job->slot == ANE_NO_SLOT)
		return;

	ane_tm_clear_slot(&engine->config.mmio, job);
	queue->busy_slots &= ~BIT(job->slot);
	if (!queue->busy_slots)
		ane_tm_set_queue_in_use(&engine->config.mmio, job->tm_queue, false);
	job->slot = ANE_NO_SLOT;
}

/* Loads the holder's oldest jobs into the free slots. */
void ane_slots_fill(struct ane_engine *engine)
{
	if (ane_engine_is_serial(engine))
		return;

	for (u32 i = 0; i < ANE_QUEUE_COUNT; i++) {
		for (struct ane_job *job = engine->queues[i].first; job; job = job->next) {
			if (engine->queues[i].busy_slots == ANE_ALL_SLOTS)
				break;
			if (job->client == engine->holder && !ane_job_is_banned(job))
				ane_slot_load(engine, job);
		}
	}
}

/* Unloads every job whose doorbell has not been rung. */
void ane_slots_empty(struct ane_engine *engine)
{
	for (u32 i = 0; i < ANE_QUEUE_COUNT; i++)
		for (struct ane_job *job = engine->queues[i].first; job; job = job->next)
			ane_slot_unload(engine, job);
}

/* For when the power has emptied the slots, or is about to. Touches no register. */
void ane_slots_forget(struct ane_engine *engine)
{
	for (u32 i = 0; i < ANE_QUEUE_COUNT; i++) {
		engine->queues[i].busy_slots = 0;
		for (struct ane_job *job = engine->queues[i].first; job; job = job->next)
			job->slot = ANE_NO_SLOT;
	}
}
