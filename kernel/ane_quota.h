/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_QUOTA_H
#define ANE_QUOTA_H

#include <linux/types.h>

#include "ane_refusal.h"

/**
 * enum ane_resource - What an open file may hold only so much of
 * @ANE_BUFFER_BYTES: Buffers that it created, for as long as they exist.
 * @ANE_IMPORT_BYTES: Other buffers, while they are in its address space.
 * @ANE_PROGRAM_BYTES: The driver's copies of its descriptors, in whole pages.
 * @ANE_PENDING_JOBS: Jobs that have not ended.
 * @ANE_CONTEXTS: Handles of contexts.
 * @ANE_SYNC_OBJECTS: Handles of sync objects.
 * @ANE_RESOURCE_COUNT: How many there are.
 */
enum ane_resource {
	ANE_BUFFER_BYTES,
	ANE_IMPORT_BYTES,
	ANE_PROGRAM_BYTES,
	ANE_PENDING_JOBS,
	ANE_CONTEXTS,
	ANE_SYNC_OBJECTS,
	ANE_RESOURCE_COUNT
};

/**
 * struct ane_usage - What a file holds; starts as zeros, and its host locks it
 * @held: The amount of each resource.
 */
struct ane_usage {
	u64 held[ANE_RESOURCE_COUNT];
};

u64 ane_quota(enum ane_resource resource);
int ane_check_quota(enum ane_resource resource, u64 held, u64 more, struct ane_refusal *why);
int ane_usage_add(struct ane_usage *usage, enum ane_resource resource, u64 amount,
		  struct ane_refusal *why);
void ane_usage_remove(struct ane_usage *usage, enum ane_resource resource, u64 amount);

#endif
