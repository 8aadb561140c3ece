// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Nobody has shown the interrupt, the second slot or a doorbell rung early to
 * work on silicon. Each is tried with a job of the driver's, and what fails is
 * replaced by the sequence that is proven there.
 */

#include <linux/iopoll.h>
#include <linux/moduleparam.h>

#include "ane_power.h"
#include "ane_probe.h"

static int interrupts = -1;
module_param(interrupts, bint, 0444);
MODULE_PARM_DESC(interrupts, "Learn of a job's end by interrupt (1) or by polling (0); default: probe");

static int second_slot = -1;
module_param(second_slot, bint, 0444);
MODULE_PARM_DESC(second_slot, "Use all queues and both slots (1), or slot 0 of queue 4 (0); default: probe");

static bool ring_early;
module_param(ring_early, bool, 0444);
MODULE_PARM_DESC(ring_early, "Ring for the next job while one runs, which could corrupt results unnoticed; default: 0");

static bool scrub = true;
module_param(scrub, bool, 0444);
MODULE_PARM_DESC(scrub, "Clear the engine between clients with a job (1) or a power cycle (0); default: 1");

static bool hear_faults = true;
module_param(hear_faults, bool, 0444);
MODULE_PARM_DESC(hear_faults, "Take the DARTs' interrupt for a fault, unless the probe sees completions on it; default: 1");

#define ANE_MAX_TRIALS		4
/* A heartbeat can find a job's end just before its interrupt does. */
#define ANE_INTERRUPT_TRIALS	2
/* A line that never drops reaches the storm guard's limit well within this. */
#define ANE_STORM_WAIT_US	(20 * USEC_PER_MSEC)
#define ANE_COPY_POLL_US	100
#define ANE_COPY_TIMEOUT_US	(ANE_WATCHDOG_NS / NSEC_PER_USEC / 2)

static bool ane_probe_configure(struct ane_probe *probe, const struct ane_engine_config *mode)
{
	guard(ane_host)(probe->host);
	return !ane_host_configure_locked(probe->host, mode);
}

/*
 * Runs copies in the given queues, as if each queue had one context. All but the
 * last are long, so that those after them are loaded while they run.
 */
static bool ane_probe_copies(struct ane_probe *probe, const u32 *queues, u32 count)
{
	struct ane_trial trials[ANE_MAX_TRIALS];
	bool guilty[ANE_QUEUE_COUNT] = {};
	bool right = true;

	scoped_guard(ane_host, probe->host) {
		for (u32 row = 0; row < count; row++) {
			bool last = row + 1 == count;

			ane_trial_init_copy(&trials[row], &probe->jobs,
					    last ? ANE_BUILTIN_COPY : ANE_BUILTIN_LONG_COPY,
					    queues[row], row);
			trials[row].run.job.guilty = &guilty[queues[row]];
			ane_host_submit_locked(probe->host, &trials[row].run);
		}
	}

	for (u32 row = 0; row < count; row++)
		right &= ane_trial_succeeds(&trials[row]) && ane_row_was_copied(&probe->jobs, row);
	return right;
}

/*
 * The one report of a completion interrupt had it reach the DARTs' handler,
 * where it would pass for a fault. So the first job's events are left unread
 * until its result is there: a faulted job has none.
 */
static bool ane_probe_first_job(struct ane_probe *probe)
{
	struct ane_host *host = probe->host;
	struct ane_trial trial;
	bool copied;

	scoped_guard(ane_host, host) {
		ane_trial_init_copy(&trial, &probe->jobs, ANE_BUILTIN_COPY, ANE_PROVEN_QUEUE, 0);
		ane_host_submit_locked(host, &trial.run);
		read_poll_timeout(ane_row_was_copied, copied, copied, ANE_COPY_POLL_US,
				  ANE_COPY_TIMEOUT_US, false, &probe->jobs, 0);
		fsleep(ANE_STORM_WAIT_US);
		ane_fault_settle(&host->fault);
		if (copied && ane_fault_is_pending(&host->fault))
			host->fault.ignored = true;
	}
	if (!ane_trial_succeeds(&trial))
		return false;

	/* So behaves an engine that hung under an earlier driver and has not been reset since. */
	if (!copied && !host->can_reset) {
		guard(ane_host)(host);
		ane_engine_wedge(&host->engine);
	}
	return copied;
}

static bool ane_probe_interrupt(struct ane_probe *probe, struct ane_engine_config mode)
{
	const struct ane_engine *engine = &probe->host->engine;
	const u32 queue = ANE_PROVEN_QUEUE;

	mode.polled = false;
	if (!ane_probe_configure(probe, &mode))
		return false;

	for (u32 i = 0; i < ANE_INTERRUPT_TRIALS; i++) {
		if (!ane_probe_copies(probe, &queue, 1))
			return false;
		fsleep(ANE_STORM_WAIT_US);

		guard(mutex)(&probe->host->lock);
		if (engine->counts.interrupted_jobs)
			return !engine->watch.polled;
	}
	return false;
}

static bool ane_probe_slots(struct ane_probe *probe, struct ane_engine_config mode, bool early)
{
	mode.slot_count = ANE_SLOT_COUNT;
	mode.ring_early = early;
	if (!ane_probe_configure(probe, &mode))
		return false;

	for (u32 i = 0; i < ANE_QUEUE_COUNT; i++) {
		/* Slot 0 is loaded again while slot 1 runs, and another queue has the same ID. */
		const u32 queues[ANE_MAX_TRIALS] = { i, i, i, (i + 1) % ANE_QUEUE_COUNT };

		if (!ane_probe_copies(probe, queues, ANE_MAX_TRIALS))
			return false;
	}
	return true;
}

static bool ane_probe_scrub(struct ane_probe *probe, const struct ane_engine_config *mode)
{
	struct ane_trial trial;

	if (!ane_probe_configure(probe, mode))
		return false;

	ane_trial_init_scrub(&trial, &probe->jobs);
	scoped_guard(ane_host, probe->host)
		ane_host_submit_locked(probe->host, &trial.run);
	return ane_trial_succeeds(&trial);
}

/* Returns whether the engine has power. */
static bool ane_probe_reset(struct ane_probe *probe, const struct ane_engine_config *mode)
{
	struct ane_host *host = probe->host;
	int ret;

	guard(ane_host)(host);
	host->stay_awake = true;
	ret = ane_host_configure_locked(host, mode) ?: ane_power_cycle(host->power, true);
	host->can_reset = !ret;
	if (ret == -EBUSY)
		dev_notice(host->dev, "another device keeps a power domain on, so a hang cannot be reset\n");
	else if (ret)
		ane_engine_wedge(&host->engine);
	return !host->engine.wedged;
}

/* A slot or a doorbell that fails hangs the engine, so those are tried only if it can be reset. */
static void ane_probe_choose(struct ane_probe *probe, struct ane_engine_config *mode)
{
	struct ane_host *host = probe->host;
	bool works = ane_probe_configure(probe, mode) && ane_probe_first_job(probe);
	bool may_hang = works && host->can_reset;

	if (!works)
		dev_warn(host->dev, "the driver's test job failed\n");

	if (interrupts >= 0)
		mode->polled = !interrupts;
	else if (works)
		mode->polled = !ane_probe_interrupt(probe, *mode);

	if (second_slot > 0 || (second_slot && may_hang && ane_probe_slots(probe, *mode, false))) {
		mode->ring_early = ring_early && may_hang && ane_probe_slots(probe, *mode, true);
		mode->slot_count = ANE_SLOT_COUNT;
	}
}

static void ane_probe_work(struct work_struct *work)
{
	struct ane_probe *probe = container_of(work, struct ane_probe, work);
	struct ane_engine_config mode = { .slot_count = 1, .polled = true };
	struct ane_host *host = probe->host;

	if (ane_probe_reset(probe, &mode))
		ane_probe_choose(probe, &mode);

	/* An engine that is out of service cannot be asked, and must not come back leaking. */
	if (scrub && (host->engine.wedged || ane_probe_scrub(probe, &mode)))
		mode.scrub = &probe->jobs.scrub_job;
	else if (scrub)
		dev_warn(host->dev, "no clearing job (scrub=0 skips it); a client may read what another left\n");

	scoped_guard(ane_host, host) {
		if (!ane_host_configure_locked(host, &mode))
			dev_info(host->dev, "%s, %s, cleared by %s\n",
				 mode.polled ? "polled" : "interrupts",
				 mode.ring_early ? "two slots rung early" :
				 mode.slot_count > 1 ? "two slots" : "one slot",
				 mode.scrub ? "a job" : "a power cycle");
		host->stay_awake = false;
	}
	complete_all(&probe->done);
}

int ane_probe_init(struct ane_probe *probe, struct ane_host *host)
{
	probe->host = host;
	host->fault.ignored = !hear_faults;
	INIT_WORK(&probe->work, ane_probe_work);
	init_completion(&probe->done);
	return ane_own_jobs_init(&probe->jobs, host->own_vm);
}

/* After the host has stopped. */
void ane_probe_fini(struct ane_probe *probe)
{
	ane_own_jobs_fini(&probe->jobs);
}
