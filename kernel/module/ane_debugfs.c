// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What the driver knows of the engine. No register is read, so this never wakes it. */

#include <linux/seq_file.h>
#include <linux/string_choices.h>

#include <drm/drm_debugfs.h>

#include "ane_device.h"

static struct ane_host *ane_debugfs_host(struct seq_file *m)
{
	struct drm_debugfs_entry *entry = m->private;

	return &to_ane_device(entry->dev)->host;
}

static int ane_debugfs_state(struct seq_file *m, void *unused)
{
	struct ane_host *host = ane_debugfs_host(m);
	const struct ane_engine *engine = &host->engine;

	guard(mutex)(&host->lock);
	seq_printf(m, "interrupts: %s\n", str_yes_no(!engine->watch.polled));
	seq_printf(m, "slots: %u\n", engine->config.slot_count);
	seq_printf(m, "ring_early: %s\n", str_yes_no(engine->config.ring_early));
	seq_printf(m, "scrub: %s\n", str_yes_no(engine->config.scrub));
	seq_printf(m, "can_reset: %s\n", str_yes_no(host->can_reset));
	seq_printf(m, "hears_faults: %s\n", str_yes_no(!host->fault.ignored));
	seq_printf(m, "wedged: %s\n", str_yes_no(engine->wedged));
	seq_printf(m, "jobs: %u\n", host->jobs);
	seq_printf(m, "interrupted_jobs: %llu\n", engine->counts.interrupted_jobs);
	seq_printf(m, "polled_jobs: %llu\n", engine->counts.polled_jobs);
	seq_printf(m, "clears: %llu\n", engine->counts.clears);
	seq_printf(m, "resets: %llu\n", engine->counts.resets);
	return 0;
}

static void ane_debugfs_job(struct seq_file *m, const struct ane_job *job, const char *state)
{
	if (!job)
		return;

	seq_printf(m, "queue %u: %s, %u of %u tasks done", job->queue, state, job->tasks_done,
		   job->program->task_count);
	if (job->slot != ANE_NO_SLOT)
		seq_printf(m, ", in slot %u", job->slot);
	seq_putc(m, '\n');
}

static int ane_debugfs_jobs(struct seq_file *m, void *unused)
{
	struct ane_host *host = ane_debugfs_host(m);
	const struct ane_engine *engine = &host->engine;

	guard(mutex)(&host->lock);
	ane_debugfs_job(m, engine->running,
			engine->running == engine->config.scrub ? "clearing" : "running");
	ane_debugfs_job(m, engine->following, "rung");
	for (u32 i = 0; i < ANE_QUEUE_COUNT; i++)
		for (struct ane_job *job = engine->queues[i].first; job; job = job->next)
			ane_debugfs_job(m, job, "waiting");
	return 0;
}

static const struct drm_debugfs_info ane_debugfs_files[] = {
	{ "state", ane_debugfs_state },
	{ "jobs", ane_debugfs_jobs },
};

void ane_debugfs_init(struct ane_device *ane)
{
	drm_debugfs_add_files(&ane->drm, ane_debugfs_files, ARRAY_SIZE(ane_debugfs_files));
}
