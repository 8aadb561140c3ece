// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The queue state machine: a job's way from its queue through the doorbell to
 * its end, the change from one client to the next, and recovery from a hang.
 */

#include <linux/delay.h>
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "ane_slot.h"
#include "ane_trace.h"

#define ANE_ALL_FIFOS		(BIT(ANE_FIFO_COUNT) - 1)
#define ANE_POWER_UP_US		10000
#define ANE_POWER_UP_POLL_US	100
/* A heartbeat that is later than this shows that the host has stalled. */
#define ANE_STALL_NS		(ANE_HEARTBEAT_NS / 10)

static void ane_engine_hand_back(struct ane_engine *engine, struct ane_job *job, int error)
{
	trace_ane_done(job, error);
	engine->config.job_done(engine->config.mmio.host, job, error);
}

static void ane_engine_dequeue(struct ane_engine *engine, struct ane_job *job)
{
	ane_queue_remove(&engine->queues[job->queue], job);
	if (engine->chosen == job)
		engine->chosen = NULL;
}

static bool ane_jobs_share_context(const struct ane_job *a, const struct ane_job *b)
{
	return a->guilty && a->guilty == b->guilty;
}

/* A context's jobs end in order, so those behind a running one are left for later. */
static bool ane_engine_can_cancel(const struct ane_engine *engine, const struct ane_job *job)
{
	const struct ane_job *running = engine->running;

	return ane_job_is_banned(job) && !(running && ane_jobs_share_context(running, job));
}

/* Hands back every queued job with @error, or for 0 only those that are banned. */
static void ane_engine_purge(struct ane_engine *engine, int error)
{
	for (u32 i = 0; i < ANE_QUEUE_COUNT; i++) {
		struct ane_job *job, *next;

		for (job = engine->queues[i].first; job; job = next) {
			next = job->next;
			if (!error && !ane_engine_can_cancel(engine, job))
				continue;

			ane_slot_unload(engine, job);
			ane_engine_dequeue(engine, job);
			ane_engine_hand_back(engine, job, error ?: -ECANCELED);
		}
	}
}

/* Every call ends here, after it has handed back the jobs that ran. */
static void ane_engine_settle(struct ane_engine *engine)
{
	const struct ane_job *job = engine->running;

	ane_engine_purge(engine, engine->wedged ? -ENODEV : 0);
	engine->deadline = job ? ane_watch_deadline(&engine->watch, job->finished_fifos) :
				 ANE_NO_DEADLINE;
}

/* On silicon this is reported to take up to 0.9 ms. */
static bool ane_engine_comes_up(const struct ane_engine *engine)
{
	for (u32 waited = 0; waited < ANE_POWER_UP_US; waited += ANE_POWER_UP_POLL_US) {
		if (ane_tm_is_idle(&engine->config.mmio))
			return true;
		fsleep(ANE_POWER_UP_POLL_US);
	}
	return false;
}

/* Cuts power before it reads anything: after a DART fault, a register read hangs the SoC. */
static void ane_engine_reset(struct ane_engine *engine)
{
	ane_slots_forget(engine);
	engine->counts.resets++;
	for (u32 attempt = 0; attempt < ANE_RESET_ATTEMPTS; attempt++) {
		if (engine->config.power_cycle(engine->config.mmio.host))
			continue;

		ane_engine_power_restored(engine);
		if (ane_engine_comes_up(engine))
			return;
	}
	engine->wedged = true;
}

static void ane_job_rewind(struct ane_job *job)
{
	job->slot = ANE_NO_SLOT;
	job->tasks_done = 0;
	job->finished_fifos = 0;
}

static void ane_engine_start(struct ane_engine *engine, struct ane_job *job, u64 now)
{
	ane_slot_load(engine, job);
	/* Network IDs are reused, so a late event of an earlier job could pass for this one's. */
	ane_tm_drain(&engine->config.mmio, NULL, NULL);
	ane_tm_ring(&engine->config.mmio, job);

	engine->running = job;
	ane_watch_start(&engine->watch, now);
}

/* After a failure the engine is still in the old address space. */
static bool ane_engine_enter(struct ane_engine *engine, struct ane_client *client)
{
	if (engine->holder != client && engine->config.enter(engine->config.mmio.host, client))
		engine->wedged = true;
	else
		engine->holder = client;
	return !engine->wedged;
}

/* Either clears the engine at once, or starts the job that will. */
static void ane_engine_clear(struct ane_engine *engine, u64 now)
{
	struct ane_job *scrub = engine->config.scrub;
	int ret;

	engine->counts.clears++;
	if (scrub) {
		ane_job_rewind(scrub);
		if (ane_engine_enter(engine, NULL))
			ane_engine_start(engine, scrub, now);
		return;
	}

	/* An idle engine survives a partial cycle, and no better way to clear it is left. */
	ret = engine->config.power_cycle(engine->config.mmio.host);
	if (ret && ret != -EBUSY)
		engine->wedged = true;
	else
		ane_engine_power_restored(engine);
	engine->dirty = false;
}

/* Returns whether the idle engine is ready for the client of the chosen job. */
static bool ane_engine_switch(struct ane_engine *engine, u64 now)
{
	trace_ane_switch(engine->chosen, engine->dirty);
	ane_slots_empty(engine);
	if (engine->dirty)
		ane_engine_clear(engine, now);
	if (engine->running || engine->wedged)
		return false;

	engine->slice_queue = engine->chosen->queue;
	engine->slice_end = now + ANE_SLICE_NS;
	return ane_engine_enter(engine, engine->chosen->client);
}

static struct ane_job *ane_engine_pick(const struct ane_engine *engine, u64 now)
{
	return ane_queues_pick(engine->queues, engine->holder, now < engine->slice_end,
			       engine->slice_queue);
}

static void ane_engine_start_next(struct ane_engine *engine, u64 now)
{
	struct ane_job *job = engine->chosen;

	/* The choice outlasts a scrub, or two clients could take turns without running. */
	if (!job || ane_job_is_banned(job)) {
		job = ane_engine_pick(engine, now);
		if (!job)
			return;

		ane_queues_age(engine->queues, job);
		engine->chosen = job;
	}

	if (job->client != engine->holder && !ane_engine_switch(engine, now))
		return;

	ane_engine_dequeue(engine, job);
	if (job->client)
		engine->dirty = true;
	ane_engine_start(engine, job, now);
}

/*
 * Within one context the hardware has no queues to arbitrate between, and it
 * does not matter which of the two jobs is blamed for a hang.
 */
static void ane_engine_ring_early(struct ane_engine *engine, u64 now)
{
	struct ane_job *job = ane_engine_pick(engine, now);

	if (!job || job->slot == ANE_NO_SLOT || !ane_jobs_share_context(engine->running, job))
		return;

	ane_queues_age(engine->queues, job);
	ane_engine_dequeue(engine, job);
	ane_tm_ring(&engine->config.mmio, job);
	engine->following = job;
}

/* The doorbell comes first, so that the slots are filled while the engine works. */
static void ane_engine_advance(struct ane_engine *engine, u64 now)
{
	if (engine->paused) {
		ane_slots_empty(engine);
		return;
	}

	if (!engine->running && !engine->wedged)
		ane_engine_start_next(engine, now);
	if (!engine->running)
		return;

	ane_slots_fill(engine);
	if (engine->config.ring_early && !engine->following)
		ane_engine_ring_early(engine, now);
}

static struct ane_job *ane_engine_take_running(struct ane_engine *engine, u64 now)
{
	struct ane_job *job = engine->running;

	if (job->client)
		job->client->busy_ns += now - engine->watch.start_time;

	engine->running = engine->following;
	engine->following = NULL;
	if (engine->running)
		ane_watch_start(&engine->watch, now);
	return job;
}

/* On silicon, only both events and the idle bit are known to show that the output is in memory. */
static bool ane_engine_job_has_ended(struct ane_engine *engine, u64 now)
{
	u32 fifos = engine->running->finished_fifos;

	if (!fifos)
		return false;
	if (fifos == ANE_ALL_FIFOS && engine->following)
		return true;
	if (!ane_tm_is_idle(&engine->config.mmio))
		return false;

	/* A FIFO that was full has dropped its event. */
	return fifos == ANE_ALL_FIFOS || ane_watch_grace_is_over(&engine->watch, now);
}

static void ane_engine_retire(struct ane_engine *engine, u64 now)
{
	struct ane_job *job = ane_engine_take_running(engine, now);
	bool scrubbed = job == engine->config.scrub;

	ane_slot_unload(engine, job);
	if (scrubbed) {
		engine->dirty = false;
		engine->failed_scrubs = 0;
	}

	ane_engine_advance(engine, now);
	if (!scrubbed)
		ane_engine_hand_back(engine, job, 0);
}

static void ane_engine_look(struct ane_engine *engine, bool interrupted, u64 now)
{
	struct ane_job *job = engine->running;
	bool was_ending = job && job->finished_fifos;
	struct ane_tm_events events = ane_tm_drain(&engine->config.mmio, job, engine->following);
	bool found_end = job && job->finished_fifos && !was_ending;

	ane_watch_looked(&engine->watch, events.progress, now);
	if (interrupted) {
		ane_watch_interrupted(&engine->watch, events.any);
		engine->counts.interrupted_jobs += found_end;
	} else if (found_end) {
		/* A stall holds the interrupt back too, and either may come first. */
		if (now - engine->deadline <= ANE_STALL_NS)
			ane_watch_missed_interrupt(&engine->watch);
		engine->counts.polled_jobs++;
	}

	while (engine->running && ane_engine_job_has_ended(engine, now))
		ane_engine_retire(engine, now);
}

/* Resets the engine, and fails the jobs in flight: the first with @error. */
static void ane_engine_abort(struct ane_engine *engine, int error, u64 now)
{
	ane_engine_reset(engine);
	trace_ane_reset(engine->running, !engine->wedged);

	for (; engine->running; error = -ECANCELED) {
		struct ane_job *job = ane_engine_take_running(engine, now);

		if (job != engine->config.scrub)
			ane_engine_hand_back(engine, job, error);
		else if (error == -ETIMEDOUT && ++engine->failed_scrubs >= ANE_RESET_ATTEMPTS)
			engine->wedged = true;
	}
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
	engine->watch.polled = config->polled;
	engine->deadline = ANE_NO_DEADLINE;
	ane_engine_power_restored(engine);
}

/**
 * ane_engine_power_restored() - Set the engine up again after its power was off
 * @engine: The state machine.
 */
void ane_engine_power_restored(struct ane_engine *engine)
{
	ane_tm_enable(&engine->config.mmio, engine->watch.polled);
}

/**
 * ane_engine_submit() - Queue a job whose dependencies have been met
 * @engine: The state machine.
 * @job: The job, which is the engine's until it is handed back. That is with
 *	-ENODEV if the engine is wedged, and with -ECANCELED if the job's context
 *	is guilty or its client closed.
 * @now: The time.
 */
void ane_engine_submit(struct ane_engine *engine, struct ane_job *job, u64 now)
{
	ane_job_rewind(job);
	ane_queue_append(&engine->queues[job->queue], job);
	ane_engine_advance(engine, now);
	ane_engine_settle(engine);
}

/**
 * ane_engine_interrupt() - Read the event FIFOs, and retire the jobs that have ended
 * @engine: The state machine.
 * @now: The time.
 *
 * If interrupts keep coming with no event, &ane_watch.polled is set, and the
 * host should mask the line.
 */
void ane_engine_interrupt(struct ane_engine *engine, u64 now)
{
	if (engine->wedged)
		return;

	ane_engine_look(engine, true, now);
	ane_engine_settle(engine);
}

/**
 * ane_engine_timer() - Poll, or recover from a hang
 * @engine: The state machine.
 * @now: The time. A call before &ane_engine.deadline does nothing.
 */
void ane_engine_timer(struct ane_engine *engine, u64 now)
{
	if (!engine->running || now < engine->deadline)
		return;

	if (ane_watch_has_expired(&engine->watch, now)) {
		ane_engine_fault(engine, now);
		return;
	}

	ane_engine_look(engine, false, now);
	ane_engine_settle(engine);
}

/**
 * ane_engine_fault() - Give up on the running job, without reading a register
 * @engine: The state machine.
 * @now: The time.
 *
 * The job fails with -ETIMEDOUT, and the rest of its context with -ECANCELED.
 * The others had not started, so they are loaded again and run, unless the
 * engine stays wedged.
 */
void ane_engine_fault(struct ane_engine *engine, u64 now)
{
	if (engine->wedged)
		return;

	if (engine->running && engine->running->guilty)
		*engine->running->guilty = true;
	ane_engine_abort(engine, -ETIMEDOUT, now);
	ane_engine_advance(engine, now);
	ane_engine_settle(engine);
}

/**
 * ane_engine_close_client() - Cancel a client's jobs that have not started, now and later
 * @engine: The state machine.
 * @client: The client.
 */
void ane_engine_close_client(struct ane_engine *engine, struct ane_client *client)
{
	client->closed = true;
	ane_engine_settle(engine);
}

/**
 * ane_engine_forget_client() - Leave an address space that is about to be freed
 * @engine: The state machine, which may be unpowered.
 * @client: A client with no jobs.
 */
void ane_engine_forget_client(struct ane_engine *engine, const struct ane_client *client)
{
	if (engine->holder != client)
		return;

	ane_engine_enter(engine, NULL);
	engine->holder = NULL;
	ane_engine_settle(engine);
}

/**
 * ane_engine_set_paused() - Stop ringing the doorbell, or carry on
 * @engine: The state machine.
 * @paused: Whether to stop. Jobs in flight still end, and new ones are queued.
 * @now: The time.
 */
void ane_engine_set_paused(struct ane_engine *engine, bool paused, u64 now)
{
	engine->paused = paused;
	ane_engine_advance(engine, now);
	ane_engine_settle(engine);
}

/**
 * ane_engine_wedge() - Fail every job with -ENODEV, now and later
 * @engine: A state machine with no running job, which may be unpowered.
 */
void ane_engine_wedge(struct ane_engine *engine)
{
	engine->wedged = true;
	ane_slots_forget(engine);
	ane_engine_settle(engine);
}

/**
 * ane_engine_revive() - Return a wedged engine to service
 * @engine: A state machine whose engine has since lost all its power.
 */
void ane_engine_revive(struct ane_engine *engine)
{
	engine->wedged = false;
	engine->failed_scrubs = 0;
}

/**
 * ane_engine_stop() - Halt the engine and hand back every job with -ECANCELED
 * @engine: The state machine, which can take new jobs afterwards.
 */
void ane_engine_stop(struct ane_engine *engine)
{
	if (engine->running)
		ane_engine_abort(engine, -ECANCELED, engine->watch.look_time);
	ane_engine_purge(engine, -ECANCELED);
	ane_engine_settle(engine);
}
