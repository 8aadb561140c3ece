// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Which job goes next. This is decided in software, because what the hardware
 * does with several pending queues is unknown, and because it has only one
 * address space at a time.
 */

#include "ane_queue.h"

void ane_queue_append(struct ane_queue *queue, struct ane_job *job)
{
	job->next = NULL;
	if (queue->first)
		queue->last->next = job;
	else
		queue->first = job;
	queue->last = job;
}

void ane_queue_remove(struct ane_queue *queue, const struct ane_job *job)
{
	struct ane_job **link = &queue->first;
	struct ane_job *previous = NULL;

	while (*link != job) {
		previous = *link;
		link = &previous->next;
	}

	*link = job->next;
	if (queue->last == job)
		queue->last = previous;
}

static struct ane_job *ane_queue_pick(const struct ane_queue *queue,
				      const struct ane_client *holder, bool keep_holder,
				      bool has_slice)
{
	struct ane_job *oldest = NULL;

	for (struct ane_job *job = queue->first; job; job = job->next) {
		bool holders = job->client == holder;

		if (ane_job_is_banned(job))
			continue;
		if (!has_slice || holders == keep_holder)
			return job;
		if (!oldest)
			oldest = job;
	}
	return oldest;
}

/**
 * ane_queues_pick() - Choose a job from the most urgent queue that has one
 * @queues: All the queues, the most urgent first.
 * @holder: The client whose address space the engine is in.
 * @keep_holder: Whether to prefer that client's oldest job in @slice_queue, or
 *	the oldest of the others'.
 * @slice_queue: Where the holder got its turn. Other queues go by age alone, or
 *	the turns taken here could pass over one of their jobs for ever.
 *
 * Return: The job, still in its queue, or NULL.
 */
struct ane_job *ane_queues_pick(const struct ane_queue *queues, const struct ane_client *holder,
				bool keep_holder, u32 slice_queue)
{
	struct ane_job *winner = NULL;
	u32 best = 0;

	for (u32 i = 0; i < ANE_QUEUE_COUNT; i++) {
		u32 urgency = (ANE_QUEUE_COUNT - i) * ANE_AGEING_STEP + queues[i].age;
		struct ane_job *job;

		if (urgency <= best)
			continue;

		job = ane_queue_pick(&queues[i], holder, keep_holder, i == slice_queue);
		if (job) {
			best = urgency;
			winner = job;
		}
	}
	return winner;
}

/**
 * ane_queues_age() - Credit the queues that have been passed over
 * @queues: All the queues.
 * @winner: The job that has the turn.
 */
void ane_queues_age(struct ane_queue *queues, const struct ane_job *winner)
{
	for (u32 i = 0; i < ANE_QUEUE_COUNT; i++)
		queues[i].age = queues[i].first && i != winner->queue ? queues[i].age + 1 : 0;
}
