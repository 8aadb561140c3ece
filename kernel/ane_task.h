/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_TASK_H
#define ANE_TASK_H

#include "ane_job.h"
#include "ane_refusal.h"

/**
 * struct ane_task - A task as the engine will see it; too large for the stack
 * @index: Its position in the chain.
 * @header: Its header.
 * @words: The datapath's registers, which keep their values from task to task.
 * @written: Which of @words this program has set. The rest are another job's.
 * @regs: @words, unpacked.
 */
struct ane_task {
	u32 index;
	struct ane_header header;
	u32 words[ANE_DATAPATH_WORDS];
	bool written[ANE_DATAPATH_WORDS];
	struct ane_datapath regs;
};

#define ane_task_refuse(task, why, format, ...) \
	ane_refuse(why, -EINVAL, "task %u: " format, (task)->index, ##__VA_ARGS__)

static inline bool ane_source_is_loaded(const struct ane_datapath *regs, u32 i)
{
	return i ? regs->l2.second_source_streamed : regs->l2.source_type != ANE_L2_TYPE_RESIDENT;
}

int ane_task_bound_dma(const struct ane_task *task, struct ane_program *program,
		       struct ane_refusal *why);

#endif
