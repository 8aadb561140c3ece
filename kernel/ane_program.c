// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The descriptor validator. It walks a chain as the task manager will, confines
 * its register writes to the datapath, and rewrites the header fields that
 * belong to the driver. It protects memory and other jobs. It does not promise
 * that a task makes sense: one that hangs is the watchdog's business.
 */

#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/sched.h>
#include <linux/string.h>

#include "ane_program.h"
#include "ane_settings.h"

#define ANE_WORD_BYTES		4
#define ANE_MAX_TASK_WORDS	(ANE_HEADER_NEXT_LAST_WORD_MAX + 1)
/* The header's last word, the dependency, is optional. */
#define ANE_SHORT_HEADER_WORDS	(ANE_HEADER_WORDS - 1)

static u32 ane_header_words(const struct ane_header *header)
{
	return header->has_dependency ? ANE_HEADER_WORDS : ANE_SHORT_HEADER_WORDS;
}

static int ane_read_header(struct ane_task *task, const u32 *words, u32 count,
			   struct ane_refusal *why)
{
	struct ane_header *header = &task->header;

	/* A task with a short header still has a burst after it. */
	if (count < ANE_HEADER_WORDS || count > ANE_MAX_TASK_WORDS)
		return ane_task_refuse(task, why, "its length is %u words", count);

	ane_header_unpack(header, words);
	for (u32 i = 0; i < ane_header_words(header); i++)
		if (words[i] & ~ane_header_explained(i))
			return ane_task_refuse(task, why, "header word %u has unknown bits", i);

	for (u32 i = 1; i < ARRAY_SIZE(header->kernel_bar_enable); i++)
		if (header->kernel_bar_enable[i])
			return ane_task_refuse(task, why, "header.kernel_bar_enable[%u] is set", i);
	if (header->has_dependency && header->dependency >= task->index)
		return ane_task_refuse(task, why, "header.dependency waits for task %u",
				       header->dependency);
	return 0;
}

/* Links lead only forwards, so a chain cannot loop and its tasks cannot overlap. */
static int ane_check_link(const struct ane_task *task, u32 end, bool last, struct ane_refusal *why)
{
	const struct ane_header *header = &task->header;

	if (last) {
		if (header->next_offset || header->next_last_word || header->next_bar_enable)
			return ane_task_refuse(task, why,
					       "it is the last, but header.next_* is set");
		return 0;
	}

	if (!header->next_bar_enable || header->next_bar != ANE_BAR_TASKS)
		return ane_task_refuse(task, why, "it has no link through header.next_bar 0");
	if (header->next_offset < end || header->next_offset % ANE_TASK_ALIGNMENT)
		return ane_task_refuse(task, why,
				       "header.next_offset %#x is backward or misaligned",
				       header->next_offset);
	return 0;
}

static void ane_write_header(const struct ane_header *header, u32 *words)
{
	u32 packed[ANE_HEADER_WORDS];

	ane_header_pack(header, packed);
	memcpy(words, packed, ane_header_words(header) * ANE_WORD_BYTES);
}

/* Completion rests on these fields, so they follow Apple's pattern whatever the user wrote. */
static void ane_claim_header(struct ane_header *header, u32 index, bool last)
{
	header->task_id = index;
	header->network_id = index ? 0 : ane_network_id(0);
	header->keep_network_id = index != 0;
	header->end_of_network = last;
	header->events = ANE_EVENTS_MIDDLE | (index ? 0 : ANE_EVENTS_FIRST) |
			 (last ? ANE_EVENTS_LAST : 0);
	header->debug_events = ANE_DEBUG_EVENTS_MIDDLE | (last ? ANE_DEBUG_EVENTS_LAST : 0);
	header->exceptions = 0;
	header->debug_exceptions = 0;
	header->disallow_abort = 0;
	header->next_priority = 0;
}

static int ane_write_register(struct ane_task *task, u32 address, u32 value,
			      struct ane_refusal *why)
{
	int index = ane_datapath_index(address);

	if (index < 0)
		return ane_task_refuse(task, why, "it writes %#x, outside the datapath", address);
	if (value & ~ane_datapath_explained(index))
		return ane_task_refuse(task, why, "it sets unknown bits %#x in register %#x",
				       value & ~ane_datapath_explained(index), address);

	task->words[index] = value;
	task->written[index] = true;
	return 0;
}

static int ane_read_bursts(struct ane_task *task, const u32 *words, u32 count,
			   struct ane_refusal *why)
{
	u32 at = ane_header_words(&task->header);

	while (at < count) {
		struct ane_burst burst;

		ane_burst_unpack(&burst, &words[at++]);
		if (burst.count > count - at)
			return ane_task_refuse(task, why, "the burst to %#x runs past its end",
					       burst.address);

		for (u32 i = 0; i < burst.count; i++) {
			int ret = ane_write_register(task, burst.address + i * ANE_WORD_BYTES,
						     words[at++], why);

			if (ret)
				return ret;
		}
	}

	ane_datapath_unpack(&task->regs, task->words);
	return 0;
}

/* Apple's short tasks leave out the place and size of streams that are off. */
static bool ane_register_is_unused(const struct ane_task *task, int index)
{
	for (u32 core = 0; core < ANE_CORE_COUNT; core++)
		if (index == ane_datapath_index(ANE_KERNEL_DMA_STREAM_BASE_REG(core)) ||
		    index == ane_datapath_index(ANE_KERNEL_DMA_STREAM_BYTES_REG(core)))
			return !task->regs.kernel_dma.stream_enable[core];
	return false;
}

static int ane_check_registers_set(const struct ane_task *task, struct ane_refusal *why)
{
	for (int index = 0; index < ANE_DATAPATH_WORDS; index++)
		if (!task->written[index] && !ane_register_is_unused(task, index))
			return ane_task_refuse(task, why, "it would use another job's registers");
	return 0;
}

/*
 * A slot is chosen by the first task's network ID. Keeping a first task for
 * each slot lets the image stay unchanged while it is loaded in both.
 */
static void ane_add_second_entry(const struct ane_program *program, u32 *image,
				 struct ane_header *header)
{
	u32 *entry = image + program->entry[1] / ANE_WORD_BYTES;

	memcpy(entry, image, program->first_task_words * ANE_WORD_BYTES);
	ane_header_unpack(header, entry);
	header->network_id = ane_network_id(1);
	ane_write_header(header, entry);
}

static u32 ane_second_entry(const struct drm_ane_program_create *args)
{
	return ALIGN(args->size, ANE_TASK_ALIGNMENT);
}

/**
 * ane_program_image_bytes() - Size the memory that the engine runs a program from
 * @args: Arguments that ane_check_program_create() accepts.
 *
 * Return: Bytes for the user's descriptors and what the validator adds to them.
 */
u32 ane_program_image_bytes(const struct drm_ane_program_create *args)
{
	return ane_second_entry(args) + args->first_task_size;
}

/**
 * ane_program_validate() - Check a chain of tasks and make it ready to run
 * @program: Receives what jobs need to know of it.
 * @image: ane_program_image_bytes() of memory that neither the user nor the
 *	engine can write, starting with a copy of the descriptors.
 * @args: Arguments that ane_check_program_create() accepts.
 * @task: Working space.
 * @why: Receives the reason for an error.
 *
 * Context: May sleep.
 * Return: 0 or -EINVAL.
 */
int ane_program_validate(struct ane_program *program, u32 *image,
			 const struct drm_ane_program_create *args, struct ane_task *task,
			 struct ane_refusal *why)
{
	u32 count = args->first_task_size / ANE_WORD_BYTES;
	u32 offset = 0;

	memset(task, 0, sizeof(*task));
	memset(program, 0, sizeof(*program));
	program->task_count = args->task_count;
	program->first_task_words = count;
	program->entry[1] = ane_second_entry(args);

	for (; task->index < args->task_count; task->index++) {
		bool last = task->index == args->task_count - 1;
		u64 end = (u64)offset + (u64)count * ANE_WORD_BYTES;
		u32 *words;
		int ret;

		if (end > args->size)
			return ane_task_refuse(task, why, "it lies beyond the descriptors' end");

		words = image + offset / ANE_WORD_BYTES;
		ret = ane_read_header(task, words, count, why) ?:
		      ane_check_link(task, end, last, why) ?:
		      ane_read_bursts(task, words, count, why) ?:
		      ane_check_registers_set(task, why) ?:
		      ane_task_check_settings(task, why) ?:
		      ane_task_bound_dma(task, program, why);
		if (ret)
			return ret;

		ane_claim_header(&task->header, task->index, last);
		ane_write_header(&task->header, words);

		offset = task->header.next_offset;
		count = task->header.next_last_word + 1;
		cond_resched();
	}

	ane_add_second_entry(program, image, &task->header);
	return 0;
}
