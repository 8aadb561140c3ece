/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_USERSPACE_TRACEPOINT_H
#define ANE_USERSPACE_TRACEPOINT_H

/* Every tracepoint takes a pointer first, and here does nothing. */
#define TRACE_EVENT(name, ...) \
	static inline void trace_##name(const void *first, ...) { (void)first; }

#endif
