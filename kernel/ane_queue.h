/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_QUEUE_H
#define ANE_QUEUE_H

#include "ane_job.h"

/* A queue gains one level of priority each time it has been passed over this often. */
#define ANE_AGEING_STEP		4

/**
 * struct ane_queue - The jobs of one priority that wait for their doorbell
 * @first: The oldest, or NULL.
 * @last: The newest, if there is a first.
 * @busy_slots: Bit n is set while slot n holds a job.
 * @age: Turns given to other queues since this one had its own.
 */
struct ane_queue {
	struct ane_job *first;
	struct ane_job *last;
	u32 busy_slots;
	u32 age;
};

static inline bool ane_job_is_banned(const struct ane_job *job)
{
	return (job->guilty && *job->guilty) || (job->client && job->client->closed);
}

void ane_queue_append(struct ane_queue *queue, struct ane_job *job);
void ane_queue_remove(struct ane_queue *queue, const struct ane_job *job);
struct ane_job *ane_queues_pick(const struct ane_queue *queues, const struct ane_client *holder,
				bool keep_holder, u32 slice_queue);
void ane_queues_age(struct ane_queue *queues, const struct ane_job *winner);

#endif
