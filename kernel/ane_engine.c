// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The queue state machine. One job runs at a time while others wait in their
 * slots, so that starting the next takes three register writes. The doorbell
 * is rung only when the engine is idle, which leaves arbitration to this file:
 * what the hardware does with several pending queues is unknown.
 */

#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "ane_engine.h"

#define ANE_ALL_FIFOS		(BIT(ANE_FIFO_COUNT) - 1)
/* The queue that existing drivers use on silicon. */
#define ANE_PROVEN_QUEUE	4

static bool ane_engine_is_serial(const struct ane_engine *engine)
{
	return engine->config.slot_count == 1;
}

static void ane_queue_append(struct ane_queue *queue, struct ane_job *job)
{
	job->slot = ANE_NO_SLOT;
	job->next = NULL;
	if (queue->first)
		queue->last->next = job;
	else
		queue->first = job;
	queue->last = job;
}

static struct ane_job *ane_queue_pop(struct ane_queue *queue)
{
	struct ane_job *job = queue->first;

	queue->first = job->next;
	return job;
}

/* Takes the lowest free slot, so that a lone job runs from the one proven on silicon. */
static void ane_engine_load(struct ane_engine *engine, struct ane_job *job)
{
	struct ane_queue *queue = &engine->queues[job->queue];

	if (job->slot != ANE_NO_SLOT)
		return;

	job->tm_queue = ane_engine_is_serial(engine) ? ANE_PROVEN_QUEUE : job->queue;
	if (!queue->busy_slots)
		ane_tm_set_queue_in_use(&engine->config.mmio, job->tm_queue, true);

	job->slot = queue->busy_slots & BIT(0) ? 1 : 0;
	queue->busy_slots |= BIT(job->slot);
	ane_tm_load_slot(&engine->config.mmio, job, engine->config.slot_count);
}

static void ane_engine_unload(struct ane_engine *engine, struct ane_job *job)
{
	struct ane_queue *queue = &engine->queues[job->queue];

	ane_tm_clear_slot(&engine->config.mmio, job);
	queue->busy_slots &= ~BIT(job->slot);
	if (!queue->busy_slots)
		ane_tm_set_queue_in_use(&engine->config.mmio, job->tm_queue, false);
}

/* Picks the most urgent queue with a job, and ages the others that have one. */
static struct ane_job *ane_engine_arbitrate(struct ane_engine *engine)
{
	struct ane_queue *winner = NULL;
	u32 best = 0;

	for (u32 i = 0; i < ANE_QUEUE_COUNT; i++) {
		struct ane_queue *queue = &engine->queues[i];
		u32 urgency = (ANE_QUEUE_COUNT - i) * ANE_AGEING_STEP + queue->age;

		if (!queue->first)
			continue;

		queue->age++;
		if (urgency > best) {
			best = urgency;
			winner = queue;
		}
	}
	if (!winner)
		return NULL;

	winner->age = 0;
	return winner->first;
}

static void ane_engine_feed_watchdog(struct ane_engine *engine, u64 now)
{
	engine->hang_time = min(now + ANE_WATCHDOG_NS, engine->start_time + ANE_MAX_JOB_NS);
	engine->deadline = engine->hang_time;
}

static void ane_engine_start(struct ane_engine *engine, struct ane_job *job, u64 now)
{
	ane_engine_load(engine, job);
	/* Network IDs are reused, so a late event of an earlier job could pass for this one's. */
	ane_tm_drain(&engine->config.mmio, NULL);
	ane_tm_ring(&engine->config.mmio, job);

	engine->running = job;
	engine->finished_fifos = 0;
	engine->start_time = now;
	ane_engine_feed_watchdog(engine, now);
}

/* The doorbell comes first, so that the slots are filled while the engine works. */
static void ane_engine_advance(struct ane_engine *engine, u64 now)
{
	struct ane_job *job = engine->running ? NULL : ane_engine_arbitrate(engine);

	if (job)
		ane_engine_start(engine, job, now);
	if (ane_engine_is_serial(engine))
		return;

	for (u32 i = 0; i < ANE_QUEUE_COUNT; i++) {
		job = engine->queues[i].first;
		for (u32 n = 0; job && n < engine->config.slot_count; n++, job = job->next)
			ane_engine_load(engine, job);
	}
}

static struct ane_job *ane_engine_take_running(struct ane_engine *engine)
{
	struct ane_queue *queue = &engine->queues[engine->running->queue];

	engine->running = NULL;
	engine->deadline = ANE_NO_DEADLINE;
	return ane_queue_pop(queue);
}

static void ane_engine_hand_back(struct ane_engine *engine, struct ane_job *job, int error)
{
	engine->config.job_done(engine->config.mmio.host, job, error);
}

static void ane_engine_fail_queued(struct ane_engine *engine, int error)
{
	for (u32 i = 0; i < ANE_QUEUE_COUNT; i++) {
		struct ane_queue *queue = &engine->queues[i];

		while (queue->first)
			ane_engine_hand_back(engine, ane_queue_pop(queue), error);
		queue->age = 0;
	}
}

static bool ane_job_is_banned(const struct ane_job *job)
{
	return job->guilty && *job->guilty;
}

/* The slots must be empty, as they are after a reset. */
static void ane_engine_cancel_banned(struct ane_engine *engine, struct ane_queue *queue)
{
	struct ane_queue old = *queue;

	queue->first = NULL;
	while (old.first) {
		struct ane_job *job = ane_queue_pop(&old);

		if (ane_job_is_banned(job))
			ane_engine_hand_back(engine, job, -ECANCELED);
		else
			ane_queue_append(queue, job);
	}
}

static void ane_engine_forget_slots(struct ane_engine *engine)
{
	for (u32 i = 0; i < ANE_QUEUE_COUNT; i++) {
		engine->queues[i].busy_slots = 0;
		for (struct ane_job *job = engine->queues[i].first; job; job = job->next)
			job->slot = ANE_NO_SLOT;
	}
}

/* Cuts power before it reads anything: after a DART fault, a register read hangs the SoC. */
static void ane_engine_reset(struct ane_engine *engine)
{
	const struct ane_mmio *mmio = &engine->config.mmio;

	ane_engine_forget_slots(engine);
	for (u32 attempt = 0; attempt < ANE_RESET_ATTEMPTS; attempt++) {
		if (engine->config.power_cycle(mmio->host))
			continue;

		ane_tm_enable(mmio);
		if (ane_tm_is_idle(mmio))
			return;
	}
	engine->wedged = true;
}

static void ane_engine_kill_running(struct ane_engine *engine, int error)
{
	struct ane_job *job = ane_engine_take_running(engine);

	ane_engine_reset(engine);
	ane_engine_hand_back(engine, job, error);
}

/**
 * ane_engine_init() - Set up the state machine and a freshly powered engine
 * @engine: The state machine.
 * @config: The host's hooks, which are copied.
 */
void ane_engine_init(struct ane_engine *engine, const struct ane_engine_config *config)
{
	memset(engine, 0, sizeof(*engine));
	engine->config = *config;
	engine->deadline = ANE_NO_DEADLINE;
	ane_tm_enable(&config->mmio);
}

/**
 * ane_engine_submit() - Queue a job whose dependencies have been met
 * @engine: The state machine.
 * @job: The job, which is the engine's until it is handed back. A wedged engine
 *	hands it back at once with -ENODEV, and any other does so with -ECANCELED
 *	if its context is guilty.
 * @now: The time.
 */
void ane_engine_submit(struct ane_engine *engine, struct ane_job *job, u64 now)
{
	if (engine->wedged || ane_job_is_banned(job)) {
		ane_engine_hand_back(engine, job, engine->wedged ? -ENODEV : -ECANCELED);
		return;
	}

	ane_queue_append(&engine->queues[job->queue], job);
	ane_engine_advance(engine, now);
}

/**
 * ane_engine_interrupt() - Read the event FIFOs, and retire a finished job
 * @engine: The state machine.
 * @now: The time.
 *
 * A call with nothing to report is harmless, so a host may poll with this.
 */
void ane_engine_interrupt(struct ane_engine *engine, u64 now)
{
	struct ane_job *job = engine->running;
	struct ane_tm_events events;

	if (engine->wedged)
		return;

	events = ane_tm_drain(&engine->config.mmio, job);
	if (!job)
		return;

	if (events.progress)
		ane_engine_feed_watchdog(engine, now);

	/* On silicon, only both events and the idle bit show that the output is in memory. */
	engine->finished_fifos |= events.finished_fifos;
	if (engine->finished_fifos != ANE_ALL_FIFOS)
		return;

	if (!ane_tm_is_idle(&engine->config.mmio)) {
		engine->deadline = now + ANE_IDLE_POLL_NS;
		return;
	}

	ane_engine_unload(engine, ane_engine_take_running(engine));
	ane_engine_advance(engine, now);
	ane_engine_hand_back(engine, job, 0);
}

/**
 * ane_engine_timer() - Poll for idle, or recover from a hang
 * @engine: The state machine.
 * @now: The time. A call before &ane_engine.deadline does nothing.
 *
 * A hung job fails with -ETIMEDOUT, and the rest of its context with -ECANCELED.
 * The others had not started, so they are loaded again and run, unless the
 * engine stays wedged.
 */
void ane_engine_timer(struct ane_engine *engine, u64 now)
{
	struct ane_job *job = engine->running;
	struct ane_queue *queue;

	if (!job || now < engine->deadline)
		return;

	if (now < engine->hang_time) {
		ane_engine_interrupt(engine, now);
		return;
	}

	queue = &engine->queues[job->queue];
	if (job->guilty)
		*job->guilty = true;
	ane_engine_kill_running(engine, -ETIMEDOUT);
	ane_engine_cancel_banned(engine, queue);
	if (engine->wedged)
		ane_engine_fail_queued(engine, -ENODEV);
	else
		ane_engine_advance(engine, now);
}

/**
 * ane_engine_stop() - Halt the engine and hand back every job with -ECANCELED
 * @engine: The state machine, which can take new jobs afterwards.
 */
void ane_engine_stop(struct ane_engine *engine)
{
	if (engine->running)
		ane_engine_kill_running(engine, -ECANCELED);
	ane_engine_fail_queued(engine, -ECANCELED);
}
