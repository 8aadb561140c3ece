/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_ARGS_H
#define ANE_ARGS_H

#include "ane_job.h"
#include "ane_quota.h"
#include "ane_refusal.h"
#include "uapi/drm/ane_accel.h"

#define ANE_DRIVER_NAME		"ane"
#define ANE_DRIVER_MAJOR	1
#define ANE_DRIVER_MINOR	2

/* Page 0 stays unmapped, as does one at the top, where the engine may read ahead. */
#define ANE_IOVA_START		ANE_PAGE_BYTES
#define ANE_IOVA_BYTES		(ANE_IOVA_END - ANE_PAGE_BYTES - ANE_IOVA_START)

#define ANE_MAX_PROGRAM_BYTES	0x8000000u
#define ANE_MAX_SUBMIT_JOBS	1024
#define ANE_MAX_JOB_SYNCS	256
#define ANE_MAX_ARRAY_STRIDE	4096

void ane_describe_device(struct drm_ane_device_info *info, u32 chip, u32 slot_count,
			 bool privileged);
u32 ane_priority_queue(s32 priority);

int ane_check_zero(u32 value, const char *name, struct ane_refusal *why);
int ane_check_query(const struct drm_ane_query *args, struct ane_refusal *why);
int ane_check_bo_create(struct drm_ane_bo_create *args, struct ane_refusal *why);
int ane_check_context_create(const struct drm_ane_context_create *args, bool privileged,
			     struct ane_refusal *why);
int ane_check_program_create(const struct drm_ane_program_create *args, struct ane_refusal *why);
int ane_check_submit(const struct drm_ane_job_submit *args, struct ane_refusal *why);
int ane_check_job(const struct drm_ane_job *args, struct ane_refusal *why);
int ane_check_legacy_submit(const struct drm_ane_legacy_submit *args, u64 tasks_bo_size,
			    u64 bootstrap_bo_size, struct drm_ane_program_create *program,
			    struct ane_refusal *why);
bool ane_legacy_binding(const struct drm_ane_legacy_submit *args,
			const struct ane_program *program, u32 bar,
			struct drm_ane_binding *binding);

void ane_job_init(struct ane_job *job, const struct ane_program *program, u32 image, u32 queue);
int ane_job_bind(struct ane_job *job, const struct drm_ane_binding *binding, u32 bo_address,
		 u64 bo_size, struct ane_refusal *why);
int ane_job_check_bound(const struct ane_job *job, struct ane_refusal *why);

#endif
