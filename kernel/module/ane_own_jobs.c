// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The driver's own jobs, in its own address space. */

#include <linux/mm.h>
#include <linux/slab.h>

#include "ane_image.h"
#include "ane_own_jobs.h"

#define ANE_ROW_VALUES	(ANE_BUILTIN_ROW_BYTES / sizeof(u16))
/* Values are taken from [1, 2), which a copy leaves as they are. */
#define ANE_FP16_ONE	0x3c00
#define ANE_FP16_STEPS	1024

struct ane_row {
	u16 source[ANE_ROW_VALUES];
	u16 result[ANE_ROW_VALUES];
};

static struct ane_row *ane_row(const struct ane_own_jobs *jobs, u32 row)
{
	return (struct ane_row *)page_address(jobs->page) + row;
}

static int ane_own_image_create(struct ane_image **image, struct ane_vm *vm, enum ane_builtin which)
{
	const struct drm_ane_program_create args = ane_builtin_describe(which);
	struct ane_refusal why;
	struct ane_image *new __free(ane_image) = ane_image_alloc(vm, &args, &why);
	struct ane_task *task __free(kfree) = kzalloc_obj(*task);
	int ret;

	if (IS_ERR(new) || !task)
		return -ENOMEM;

	ane_builtin_write(which, new->descriptors, task);
	ret = ane_image_seal(new, &args, &why);
	if (!ret)
		*image = no_free_ptr(new);
	return ret;
}

static int ane_own_zeros_map(struct ane_range *range, struct ane_vm *vm)
{
	const size_t count = PFN_UP(ANE_BUILTIN_ZERO_BYTES);
	struct page **pages __free(kfree) = kmalloc_objs(*pages, count);

	if (!pages)
		return -ENOMEM;

	for (size_t i = 0; i < count; i++)
		pages[i] = vm->zeros;
	return ane_range_reserve(range, vm, ANE_BUILTIN_ZERO_BYTES) ?:
	       ane_range_map(range, pages, false);
}

int ane_own_jobs_init(struct ane_own_jobs *jobs, struct ane_vm *vm)
{
	int ret;

	jobs->page = alloc_page(GFP_KERNEL | __GFP_ZERO);
	if (!jobs->page)
		return -ENOMEM;

	ret = ane_range_reserve(&jobs->rows, vm, PAGE_SIZE) ?:
	      ane_range_map(&jobs->rows, &jobs->page, true) ?:
	      ane_own_zeros_map(&jobs->zeros, vm);
	for (u32 i = 0; !ret && i < ANE_BUILTIN_COUNT; i++)
		ret = ane_own_image_create(&jobs->images[i], vm, i);
	if (ret) {
		ane_own_jobs_fini(jobs);
		return ret;
	}

	ane_image_init_job(jobs->images[ANE_BUILTIN_SCRUB], &jobs->scrub_job, ANE_PROVEN_QUEUE);
	jobs->scrub_job.bars[ANE_BAR_CONSTANTS] = ane_range_address(&jobs->zeros);
	return 0;
}

void ane_own_jobs_fini(struct ane_own_jobs *jobs)
{
	ane_range_release(&jobs->zeros);
	ane_range_release(&jobs->rows);
	for (u32 i = 0; i < ANE_BUILTIN_COUNT && jobs->images[i]; i++)
		ane_image_put(jobs->images[i]);
	__free_page(jobs->page);
}

static void ane_trial_done(struct ane_run *run, int error)
{
	struct ane_trial *trial = container_of(run, struct ane_trial, run);

	trial->error = error;
	complete(&trial->ended);
}

static void ane_trial_init(struct ane_trial *trial)
{
	trial->run.done = ane_trial_done;
	init_completion(&trial->ended);
}

/* Copies that are in flight together need a row each. */
void ane_trial_init_copy(struct ane_trial *trial, struct ane_own_jobs *jobs,
			 enum ane_builtin which, u32 queue, u32 row)
{
	u32 address = ane_range_address(&jobs->rows) + row * sizeof(struct ane_row);
	struct ane_row *values = ane_row(jobs, row);
	struct ane_job *job = &trial->run.job;

	jobs->seed++;
	for (u32 i = 0; i < ANE_ROW_VALUES; i++) {
		values->source[i] = ANE_FP16_ONE + (jobs->seed + i) % ANE_FP16_STEPS;
		values->result[i] = 0;
	}

	ane_image_init_job(jobs->images[which], job, queue);
	job->bars[ANE_BAR_CONSTANTS] = address + offsetof(struct ane_row, source);
	job->bars[ANE_BAR_FIRST_IO] = address + offsetof(struct ane_row, result);
	ane_trial_init(trial);
}

void ane_trial_init_scrub(struct ane_trial *trial, const struct ane_own_jobs *jobs)
{
	trial->run.job = jobs->scrub_job;
	ane_trial_init(trial);
}

/* Waits for a submitted trial, which the watchdog bounds. */
bool ane_trial_succeeds(struct ane_trial *trial)
{
	wait_for_completion(&trial->ended);
	return !trial->error;
}

bool ane_row_was_copied(const struct ane_own_jobs *jobs, u32 row)
{
	const struct ane_row *values = ane_row(jobs, row);

	return !memcmp(values->source, values->result, sizeof(values->source));
}
