/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_IMAGE_H
#define ANE_IMAGE_H

#include "ane_args.h"
#include "ane_vm.h"

struct ane_file;

/**
 * struct ane_image - A program's descriptors, where only the kernel can write them
 * @refcount: Held by its handle and by each job.
 * @descriptors: The kernel's mapping.
 * @range: The engine's, which is read-only.
 * @charge: For its pages.
 * @program: What validation learned.
 */
struct ane_image {
	struct kref refcount;
	u32 *descriptors;
	struct ane_range range;
	struct ane_charge charge;
	struct ane_program program;
};

static inline void ane_image_init_job(const struct ane_image *image, struct ane_job *job, u32 queue)
{
	ane_job_init(job, &image->program, ane_range_address(&image->range), queue);
}

struct ane_image *ane_image_alloc(struct ane_vm *vm, const struct drm_ane_program_create *args,
				  struct ane_refusal *why);
int ane_image_seal(struct ane_image *image, const struct drm_ane_program_create *args,
		   struct ane_refusal *why);
struct ane_image *ane_image_lookup(struct ane_file *file, u32 handle);
void ane_image_put(struct ane_image *image);

DEFINE_FREE(ane_image, struct ane_image *, if (!IS_ERR_OR_NULL(_T)) ane_image_put(_T))

#endif
