// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The report of a hung job. It holds no register: none could be read before the reset. */

#include <linux/devcoredump.h>
#include <linux/seq_buf.h>
#include <linux/sizes.h>
#include <linux/utsname.h>
#include <linux/vmalloc.h>

#include "ane_context.h"
#include "ane_device.h"
#include "ane_image.h"
#include "ane_sched.h"

#define ANE_COREDUMP_BYTES	SZ_16K
#define ANE_WORDS_PER_LINE	8

/* The links can be trusted, because they have been validated. */
static void ane_dump_task(struct seq_buf *text, const struct ane_image *image, u32 index)
{
	u32 count = image->program.first_task_words;
	const u32 *words = image->descriptors;

	for (u32 i = 0; i < index; i++) {
		struct ane_header header;

		ane_header_unpack(&header, words);
		words = image->descriptors + header.next_offset / sizeof(u32);
		count = header.next_last_word + 1;
	}

	seq_buf_printf(text, "task %u:", index);
	for (u32 i = 0; i < count; i++)
		seq_buf_printf(text, "%s%08x", i % ANE_WORDS_PER_LINE ? " " : "\n  ", words[i]);
	seq_buf_putc(text, '\n');
}

void ane_coredump(const struct ane_sched_job *job)
{
	const char *cause = job->run.faulted ? "DART fault" : "timeout";
	const struct ane_program *program = &job->image->program;
	const struct ane_context *context = job->context;
	struct ane_device *ane = context->vm->ane;
	const struct ane_job *run = &job->run.job;
	struct seq_buf text;
	char *buffer;

	dev_err_ratelimited(ane->drm.dev, "job %llu of %s hung (%s) after %u of %u tasks\n",
			    job->number, context->comm, cause, run->tasks_done,
			    program->task_count);

	buffer = vmalloc(ANE_COREDUMP_BYTES);
	if (!buffer)
		return;

	seq_buf_init(&text, buffer, ANE_COREDUMP_BYTES);
	seq_buf_printf(&text, "kernel: %s\nchip: %#x\ncause: %s\n", init_utsname()->release,
		       ane->chip, cause);
	seq_buf_printf(&text, "process: %s\nclient: %llu\ncontext: %u\njob: %llu\n", context->comm,
		       context->client_id, context->handle, job->number);
	seq_buf_printf(&text, "queue: %u\nslot: %u\ntasks: %u\ntasks done: %u\n", run->tm_queue,
		       run->slot, program->task_count, run->tasks_done);
	for (u32 bar = 0; bar < ANE_BAR_COUNT; bar++)
		if (run->bars[bar])
			seq_buf_printf(&text, "bar %u: %#x, %u bytes reached\n", bar,
				       run->bars[bar], program->extent[bar]);
	ane_dump_task(&text, job->image, min(run->tasks_done, program->task_count - 1));

	dev_coredumpv(ane->drm.dev, buffer, seq_buf_used(&text), GFP_KERNEL);
}
