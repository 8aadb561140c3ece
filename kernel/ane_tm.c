// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The register sequences. ane_engine.c decides when each one runs. */

#include <linux/kernel.h>

#include "ane_tm.h"
#include "ane_trace.h"

/* The values that Apple's firmware gives the queues. */
static const u32 ane_queue_priorities[ANE_QUEUE_COUNT] = { 1, 2, 3, 4, 5, 6, 30, 31 };

static u32 ane_tm_read(const struct ane_mmio *mmio, u32 reg)
{
	return mmio->read(mmio->host, reg);
}

static void ane_tm_write(const struct ane_mmio *mmio, u32 reg, u32 value)
{
	mmio->write(mmio->host, reg, value);
}

static void ane_tq_write(const struct ane_mmio *mmio, u32 queue, u32 reg, u32 value)
{
	ane_tm_write(mmio, reg + queue * ANE_TQ_STRIDE, value);
}

static void ane_slot_write(const struct ane_mmio *mmio, u32 queue, u32 slot, u32 reg, u32 value)
{
	ane_tq_write(mmio, queue, reg + slot * ANE_SLOT_STRIDE, value);
}

static u32 ane_job_entry(const struct ane_job *job)
{
	return job->bars[ANE_BAR_TASKS] + job->program->entry[job->slot];
}

/**
 * ane_tm_enable() - Set up a task manager that has just been powered on
 * @mmio: The registers.
 * @polled: Whether the host ignores the interrupt.
 */
void ane_tm_enable(const struct ane_mmio *mmio, bool polled)
{
	/*
	 * FIFO 0 hears only of a job's last task, so that it alone gives one
	 * interrupt a job. The sequence proven on silicon polls, and enables both.
	 */
	u32 fifos = ane_tm_irq_fifo_enable_set(ane_tm_irq_fifo_enable_set(0, 0, 1), 1, polled);

	/* The dispatch bit shares this register and must stay set. */
	ane_tm_write(mmio, ANE_TM_ENABLE_REG,
		     ane_tm_enable_set(ane_tm_read(mmio, ANE_TM_ENABLE_REG), 1));

	for (u32 queue = 0; queue < ANE_QUEUE_COUNT; queue++)
		ane_tq_write(mmio, queue, ANE_TQ_PRIORITY_REG,
			     ane_tq_priority_set(0, ane_queue_priorities[queue]));

	ane_tm_write(mmio, ANE_TM_IRQ_ENABLE_REG, ane_tm_irq_enable_set(0, 1));
	ane_tm_write(mmio, ANE_TM_IRQ_FIFO_ENABLE_REG(0), fifos);
}

/**
 * ane_tm_is_idle() - Read the idle bit
 * @mmio: The registers.
 *
 * Return: The bit, which is still set for a while after the doorbell.
 */
bool ane_tm_is_idle(const struct ane_mmio *mmio)
{
	return ane_tm_idle_get(ane_tm_read(mmio, ANE_TM_IDLE_REG));
}

/**
 * ane_tm_set_queue_in_use() - Open a queue for loading, or close it
 * @mmio: The registers.
 * @queue: The queue.
 * @in_use: Whether to open it.
 */
void ane_tm_set_queue_in_use(const struct ane_mmio *mmio, u32 queue, bool in_use)
{
	ane_tq_write(mmio, queue, ANE_TQ_IN_USE_REG, ane_tq_in_use_set(0, in_use));
}

/**
 * ane_tm_load_slot() - Write a job into its slot and mark the slot valid
 * @mmio: The registers.
 * @job: The job, with its slot chosen.
 * @slot_count: Slots in use in each queue.
 */
void ane_tm_load_slot(const struct ane_mmio *mmio, const struct ane_job *job, u32 slot_count)
{
	/*
	 * The sequence proven on silicon runs from slot 0 with the size and the
	 * address in slot 1. That each slot may hold its own is a guess.
	 */
	u32 entry_slot = slot_count == 1 ? 1 : job->slot;
	u32 id = ane_slot_network_id_set(0, ane_network_id(job->slot));
	u32 queue = job->tm_queue;

	for (u32 bar = 0; bar < ANE_BAR_COUNT; bar++)
		ane_slot_write(mmio, queue, job->slot, ANE_SLOT_BAR_REG(bar), job->bars[bar]);

	ane_slot_write(mmio, queue, entry_slot, ANE_SLOT_FIRST_TASK_WORDS_REG,
		       ane_slot_first_task_words_set(0, job->program->first_task_words));
	ane_slot_write(mmio, queue, entry_slot, ANE_SLOT_TASK_ADDRESS_REG, ane_job_entry(job));
	ane_slot_write(mmio, queue, job->slot, ANE_SLOT_VALID_REG, ane_slot_valid_set(id, 1));
}

/**
 * ane_tm_clear_slot() - Mark a finished job's slot invalid
 * @mmio: The registers.
 * @job: The job.
 */
void ane_tm_clear_slot(const struct ane_mmio *mmio, const struct ane_job *job)
{
	ane_slot_write(mmio, job->tm_queue, job->slot, ANE_SLOT_VALID_REG,
		       ane_slot_network_id_set(0, ane_network_id(job->slot)));
}

/**
 * ane_tm_ring() - Start a loaded job
 * @mmio: The registers.
 * @job: The job.
 */
void ane_tm_ring(const struct ane_mmio *mmio, const struct ane_job *job)
{
	u32 size = ane_tm_first_task_words_set(0, job->program->first_task_words);
	u32 priority = ane_tm_push_priority_set(0, ane_queue_priorities[job->tm_queue]);

	ane_tm_write(mmio, ANE_TM_TASK_ADDRESS_REG, ane_job_entry(job));
	ane_tm_write(mmio, ANE_TM_TASK_COUNT_REG,
		     ane_tm_task_count_set(size, job->program->task_count));
	ane_tm_write(mmio, ANE_TM_PUSH_QUEUE_REG, ane_tm_push_queue_set(priority, job->tm_queue));
	trace_ane_doorbell(job);
}

/* Reading an entry's four words in address order removes it. */
static u32 ane_tm_pop_event(const struct ane_mmio *mmio, u32 fifo)
{
	u32 event = ane_tm_read(mmio, ANE_TM_EVENT_CODE_REG(fifo));

	ane_tm_read(mmio, ANE_TM_EVENT_UNKNOWN_1_REG(fifo));
	ane_tm_read(mmio, ANE_TM_EVENT_TIME_REG(fifo));
	ane_tm_read(mmio, ANE_TM_EVENT_UNKNOWN_2_REG(fifo));
	return event;
}

/* Jobs in flight together are in different slots, so their network IDs differ. */
static bool ane_job_take_event(struct ane_job *job, u32 fifo, u32 event)
{
	u32 tasks_done = ane_tm_event_task_id_get(event, fifo) + 1;

	if (!job || ane_tm_event_code_get(event, fifo) != ANE_EVENT_FINISHED ||
	    ane_tm_event_network_id_get(event, fifo) != ane_network_id(job->slot))
		return false;

	job->tasks_done = max(job->tasks_done, tasks_done);
	if (tasks_done == job->program->task_count)
		job->finished_fifos |= BIT(fifo);
	return true;
}

/**
 * ane_tm_drain() - Empty both event FIFOs and acknowledge the interrupt
 * @mmio: The registers.
 * @running: The running job, which is told of its events; or NULL.
 * @following: Likewise, a job whose doorbell was rung while that one ran.
 *
 * Return: What there was.
 */
struct ane_tm_events ane_tm_drain(const struct ane_mmio *mmio, struct ane_job *running,
				  struct ane_job *following)
{
	struct ane_tm_events events = {};

	for (u32 fifo = 0; fifo < ANE_FIFO_COUNT; fifo++) {
		u32 count = ane_tm_read(mmio, ANE_TM_EVENT_COUNT_REG(fifo));

		/* The depth is unknown; this only keeps a wild count from holding the CPU. */
		if (count > ANE_SLOT_COUNT * ANE_TM_TASK_COUNT_MAX)
			count = ANE_SLOT_COUNT * ANE_TM_TASK_COUNT_MAX;

		while (count--) {
			u32 event = ane_tm_pop_event(mmio, fifo);

			trace_ane_event(running, fifo, event);
			events.any = true;
			if (ane_job_take_event(running, fifo, event) ||
			    ane_job_take_event(following, fifo, event))
				events.progress = true;
		}
	}

	ane_tm_write(mmio, ANE_TM_IRQ_ACK_REG,
		     ane_tm_irq_ack_set(ane_tm_read(mmio, ANE_TM_IRQ_ACK_REG), 1));
	return events;
}
