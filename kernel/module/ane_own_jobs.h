/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_OWN_JOBS_H
#define ANE_OWN_JOBS_H

#include <linux/completion.h>

#include "ane_builtin.h"
#include "ane_host.h"
#include "ane_vm.h"

/**
 * struct ane_trial - One run of a job of the driver's
 * @run: The job.
 * @ended: Completed when it has.
 * @error: Its outcome.
 */
struct ane_trial {
	struct ane_run run;
	struct completion ended;
	int error;
};

/**
 * struct ane_own_jobs - The driver's programs and their memory
 * @images: The programs.
 * @page: A source row and a result row for each copy in flight.
 * @rows: Where the engine sees @page.
 * @zeros: What the scrub reads.
 * @scrub_job: The job that the state machine runs between clients.
 * @seed: Makes every copy's values differ from those before.
 */
struct ane_own_jobs {
	struct ane_image *images[ANE_BUILTIN_COUNT];
	struct page *page;
	struct ane_range rows;
	struct ane_range zeros;
	struct ane_job scrub_job;
	u16 seed;
};

int ane_own_jobs_init(struct ane_own_jobs *jobs, struct ane_vm *vm);
void ane_own_jobs_fini(struct ane_own_jobs *jobs);
void ane_trial_init_copy(struct ane_trial *trial, struct ane_own_jobs *jobs,
			 enum ane_builtin which, u32 queue, u32 row);
void ane_trial_init_scrub(struct ane_trial *trial, const struct ane_own_jobs *jobs);
bool ane_trial_succeeds(struct ane_trial *trial);
bool ane_row_was_copied(const struct ane_own_jobs *jobs, u32 row);

#endif
