// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* How much one open file may hold. No ioctl gives one errno for two of these. */

#include <linux/errno.h>

#include "ane_args.h"
#include "ane_quota.h"

/* The two that version 1.1 had keep its errno. */
static const struct {
	u64 most;
	int error;
	const char *unit;
} ane_quotas[ANE_RESOURCE_COUNT] = {
	[ANE_BUFFER_BYTES] = { ANE_IOVA_BYTES, -ENOSPC, "bytes of buffers" },
	/* Half of the DMA API's domain, which all files' imports share. */
	[ANE_IMPORT_BYTES] = { 2ull << 30, -EDQUOT, "bytes of imported buffers" },
	[ANE_PROGRAM_BYTES] = { 2ull * ANE_MAX_PROGRAM_BYTES, -EDQUOT, "bytes of programs" },
	[ANE_PENDING_JOBS] = { 8ull * ANE_MAX_SUBMIT_JOBS, -EDQUOT, "unfinished jobs" },
	/* Each can have two jobs in the state machine, whose calls walk them all. */
	[ANE_CONTEXTS] = { 1024, -ENOSPC, "contexts" },
	[ANE_SYNC_OBJECTS] = { 16384, -EDQUOT, "sync objects" },
};

u64 ane_quota(enum ane_resource resource)
{
	return ane_quotas[resource].most;
}

/**
 * ane_check_quota() - Check that a file may take more of a resource
 * @resource: The resource.
 * @held: How much it has, which is within the quota.
 * @more: How much it asks for.
 * @why: Receives the reason for an error.
 *
 * Return: 0, -ENOSPC or -EDQUOT.
 */
int ane_check_quota(enum ane_resource resource, u64 held, u64 more, struct ane_refusal *why)
{
	if (more <= ane_quota(resource) - held)
		return 0;

	return ane_refuse(why, ane_quotas[resource].error,
			  "the file has %llu %s and asks for %llu more; the limit is %llu", held,
			  ane_quotas[resource].unit, more, ane_quota(resource));
}

/* Adds nothing if ane_check_quota() refuses. */
int ane_usage_add(struct ane_usage *usage, enum ane_resource resource, u64 amount,
		  struct ane_refusal *why)
{
	int ret = ane_check_quota(resource, usage->held[resource], amount, why);

	if (!ret)
		usage->held[resource] += amount;
	return ret;
}

void ane_usage_remove(struct ane_usage *usage, enum ane_resource resource, u64 amount)
{
	usage->held[resource] -= amount;
}
