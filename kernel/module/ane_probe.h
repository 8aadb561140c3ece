/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_PROBE_H
#define ANE_PROBE_H

#include <linux/completion.h>
#include <linux/workqueue.h>

#include "ane_host.h"
#include "ane_own_jobs.h"

/**
 * struct ane_probe - Finds out, once, which of the guesses about the engine hold
 * @host: The host that it configures.
 * @jobs: What it runs.
 * @work: Does it, so that the bind can end: until then, power domains may not go off.
 * @done: Completed when clients may open the device.
 */
struct ane_probe {
	struct ane_host *host;
	struct ane_own_jobs jobs;
	struct work_struct work;
	struct completion done;
};

int ane_probe_init(struct ane_probe *probe, struct ane_host *host);
void ane_probe_fini(struct ane_probe *probe);

#endif
