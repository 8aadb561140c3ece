/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ane

#if !defined(ANE_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define ANE_TRACE_H

#include <linux/tracepoint.h>

#include "ane_job.h"

TRACE_EVENT(ane_submit,
	    TP_PROTO(const struct ane_job *job, u64 client, u32 context, u64 number),
	    TP_ARGS(job, client, context, number),
	    TP_STRUCT__entry(__field(const void *, job)
			     __field(u64, client)
			     __field(u64, number)
			     __field(u32, context)
			     __field(u32, tasks)),
	    TP_fast_assign(__entry->job = job;
			   __entry->client = client;
			   __entry->number = number;
			   __entry->context = context;
			   __entry->tasks = job->program->task_count;),
	    TP_printk("job=%p client=%llu context=%u number=%llu tasks=%u", __entry->job,
		      __entry->client, __entry->context, __entry->number, __entry->tasks)
);

TRACE_EVENT(ane_doorbell,
	    TP_PROTO(const struct ane_job *job),
	    TP_ARGS(job),
	    TP_STRUCT__entry(__field(const void *, job)
			     __field(u32, queue)
			     __field(u32, slot)),
	    TP_fast_assign(__entry->job = job;
			   __entry->queue = job->tm_queue;
			   __entry->slot = job->slot;),
	    TP_printk("job=%p queue=%u slot=%u", __entry->job, __entry->queue, __entry->slot)
);

TRACE_EVENT(ane_event,
	    TP_PROTO(const struct ane_job *running, u32 fifo, u32 event),
	    TP_ARGS(running, fifo, event),
	    TP_STRUCT__entry(__field(const void *, running)
			     __field(u32, fifo)
			     __field(u32, event)),
	    TP_fast_assign(__entry->running = running;
			   __entry->fifo = fifo;
			   __entry->event = event;),
	    TP_printk("running=%p fifo=%u event=%#010x", __entry->running, __entry->fifo,
		      __entry->event)
);

TRACE_EVENT(ane_done,
	    TP_PROTO(const struct ane_job *job, int error),
	    TP_ARGS(job, error),
	    TP_STRUCT__entry(__field(const void *, job)
			     __field(int, error)),
	    TP_fast_assign(__entry->job = job;
			   __entry->error = error;),
	    TP_printk("job=%p error=%d", __entry->job, __entry->error)
);

TRACE_EVENT(ane_switch,
	    TP_PROTO(const struct ane_job *job, bool clear),
	    TP_ARGS(job, clear),
	    TP_STRUCT__entry(__field(const void *, job)
			     __field(bool, clear)),
	    TP_fast_assign(__entry->job = job;
			   __entry->clear = clear;),
	    TP_printk("job=%p clear=%d", __entry->job, __entry->clear)
);

TRACE_EVENT(ane_reset,
	    TP_PROTO(const struct ane_job *hung, bool recovered),
	    TP_ARGS(hung, recovered),
	    TP_STRUCT__entry(__field(const void *, hung)
			     __field(bool, recovered)),
	    TP_fast_assign(__entry->hung = hung;
			   __entry->recovered = recovered;),
	    TP_printk("job=%p recovered=%d", __entry->hung, __entry->recovered)
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE ane_trace
#include <trace/define_trace.h>
