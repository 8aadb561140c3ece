/* SPDX-License-Identifier: (GPL-2.0-only WITH Linux-syscall-note) OR MIT */
#ifndef ANE_ACCEL_H
#define ANE_ACCEL_H

#include "drm.h"

#if defined(__cplusplus)
extern "C" {
#endif

/**
 * DOC: Growth rules
 *
 * - Ioctls, query types, flags and members are only ever added, members at
 *   the end. Zero in a new member asks for the behaviour from before it.
 * - Structures are padded by hand to 64 bits. Padding and unknown flags must
 *   be zero, or the call fails with EINVAL.
 * - Arrays travel with their stride (&struct drm_ane_array). Bytes that the
 *   driver does not know must be zero, or the call fails with E2BIG.
 * - A query reports its size, so either side can be the newer.
 * - The driver is named "ane", major version 1. Each addition raises the minor.
 *
 * Buffers are closed with DRM_IOCTL_GEM_CLOSE and shared with the PRIME
 * ioctls. Jobs are waited for with the sync object ioctls. A handle that names
 * nothing gives ENOENT, and an unreadable pointer EFAULT. A call that would take
 * a file past a limit of &struct drm_ane_device_info does nothing, and fails.
 */

/**
 * enum drm_ane_ioctl_id - Ioctl numbers, from DRM_COMMAND_BASE
 *
 * Numbers below 0x10 belong to earlier drivers of the same name. Three of them
 * are answered from version 1.1 on, for the programs written against those.
 */
enum drm_ane_ioctl_id {
	/** @DRM_ANE_LEGACY_BO_INIT: Create a buffer, as in the earlier drivers. */
	DRM_ANE_LEGACY_BO_INIT = 0x01,
	/** @DRM_ANE_LEGACY_BO_FREE: Close a buffer, as in the earlier drivers. */
	DRM_ANE_LEGACY_BO_FREE = 0x02,
	/** @DRM_ANE_LEGACY_SUBMIT: Run a job and wait for it, as in the earlier drivers. */
	DRM_ANE_LEGACY_SUBMIT = 0x03,

	/** @DRM_ANE_QUERY: Describe the device. */
	DRM_ANE_QUERY = 0x10,
	/** @DRM_ANE_BO_CREATE: Create a buffer. */
	DRM_ANE_BO_CREATE,
	/** @DRM_ANE_BO_MMAP_OFFSET: Get the offset at which to mmap() a buffer. */
	DRM_ANE_BO_MMAP_OFFSET,
	/** @DRM_ANE_CONTEXT_CREATE: Create an ordered stream of jobs. */
	DRM_ANE_CONTEXT_CREATE,
	/** @DRM_ANE_CONTEXT_DESTROY: Destroy a context. */
	DRM_ANE_CONTEXT_DESTROY,
	/** @DRM_ANE_PROGRAM_CREATE: Copy and validate task descriptors. */
	DRM_ANE_PROGRAM_CREATE,
	/** @DRM_ANE_PROGRAM_DESTROY: Destroy a program. */
	DRM_ANE_PROGRAM_DESTROY,
	/** @DRM_ANE_JOB_SUBMIT: Queue jobs on a context. */
	DRM_ANE_JOB_SUBMIT,
	/** @DRM_ANE_JOB_STATUS: Read the outcome of a job. */
	DRM_ANE_JOB_STATUS,
};

/* Base address registers (BARs) of a job. BAR 0 holds the descriptors and is the driver's. */
#define DRM_ANE_MAX_BINDINGS		32
/* A binding's offset is a multiple of this. */
#define DRM_ANE_BINDING_ALIGNMENT	64

/**
 * struct drm_ane_array - An array in user memory
 */
struct drm_ane_array {
	/** @stride: Bytes from one element to the next. Ignored if @count is 0. */
	__u32 stride;
	/** @count: Number of elements. */
	__u32 count;
	/** @pointer: Address of the first element. */
	__u64 pointer;
};

/**
 * enum drm_ane_query_type - What DRM_IOCTL_ANE_QUERY can describe
 */
enum drm_ane_query_type {
	/** @DRM_ANE_QUERY_DEVICE: Gives a &struct drm_ane_device_info. */
	DRM_ANE_QUERY_DEVICE = 0,
};

/**
 * struct drm_ane_device_info - The device, and the limits set for this file
 *
 * The members from @max_buffer_bytes on are since version 1.2.
 */
struct drm_ane_device_info {
	/** @architecture: Generation of the descriptor format; 13 on the M1 family. */
	__u32 architecture;
	/** @chip: The SoC, such as 0x8103 or 0x6000; 0 if there is none. */
	__u32 chip;
	/** @queue_count: Hardware queues. */
	__u32 queue_count;
	/** @slot_count: Command slots that the driver uses in each queue. */
	__u32 slot_count;
	/** @min_priority: Lowest priority of a context. */
	__s32 min_priority;
	/** @max_priority: Highest priority that the caller may ask for. */
	__s32 max_priority;
	/** @page_size: Buffer sizes are rounded up to a multiple of this. */
	__u32 page_size;
	/** @max_program_tasks: Most tasks in a program. */
	__u32 max_program_tasks;
	/** @max_program_size: Most bytes of descriptors in a program. */
	__u32 max_program_size;
	/** @max_submit_jobs: Most jobs in one submission. */
	__u32 max_submit_jobs;
	/** @max_job_syncs: Most entries in each of a job's two sync arrays. */
	__u32 max_job_syncs;
	/** @error_history: Failed jobs that a context remembers. */
	__u32 error_history;
	/** @address_space_size: Bytes that this file's buffers and programs share. */
	__u64 address_space_size;
	/**
	 * @max_job_ns: Longest that one job may hold the engine, in nanoseconds.
	 * A job that runs longer counts as hung, as does one that stalls sooner.
	 */
	__u64 max_job_ns;
	/**
	 * @max_buffer_bytes: Most bytes in the buffers that this file has created,
	 * or ENOSPC. One counts for as long as a handle, a job, a mapping or a
	 * dma-buf keeps it.
	 */
	__u64 max_buffer_bytes;
	/** @max_import_bytes: Most bytes in the buffers that it has imported, or EDQUOT. */
	__u64 max_import_bytes;
	/**
	 * @max_program_bytes: Most bytes in all its programs, or EDQUOT. Each takes
	 * its size and its first task's, in whole pages.
	 */
	__u64 max_program_bytes;
	/** @max_pending_jobs: Most jobs that have not ended, in all its contexts, or EDQUOT. */
	__u32 max_pending_jobs;
	/** @max_contexts: Most contexts, or ENOSPC. */
	__u32 max_contexts;
	/** @max_sync_objects: Most handles of sync objects, or EDQUOT. */
	__u32 max_sync_objects;
	/** @pad: Zero. */
	__u32 pad;
};

/**
 * struct drm_ane_query - Argument of DRM_IOCTL_ANE_QUERY
 */
struct drm_ane_query {
	/** @type: One of &enum drm_ane_query_type. */
	__u32 type;
	/**
	 * @size: In: bytes of room at @pointer; any that the driver has no
	 * answer for are zeroed. Out: the size of the driver's whole answer.
	 */
	__u32 size;
	/** @pointer: Where to write the answer, or 0 to learn @size alone. */
	__u64 pointer;
};

/**
 * struct drm_ane_bo_create - Argument of DRM_IOCTL_ANE_BO_CREATE
 *
 * The buffer starts as zeros, and its CPU mappings are coherent with the
 * engine. ENOSPC means that the file's address space has no room for it, or
 * that its buffers would exceed &drm_ane_device_info.max_buffer_bytes.
 */
struct drm_ane_bo_create {
	/** @size: In: bytes wanted, not 0. Out: rounded up to whole pages. */
	__u64 size;
	/** @flags: None yet. */
	__u32 flags;
	/** @handle: Out: the GEM handle. */
	__u32 handle;
};

/**
 * struct drm_ane_bo_mmap_offset - Argument of DRM_IOCTL_ANE_BO_MMAP_OFFSET
 */
struct drm_ane_bo_mmap_offset {
	/** @handle: The buffer. */
	__u32 handle;
	/** @pad: Zero. */
	__u32 pad;
	/** @offset: Out: the offset to pass to mmap(). */
	__u64 offset;
};

/* Priorities above normal need CAP_SYS_NICE, or give EACCES. */
#define DRM_ANE_PRIORITY_LOWEST		(-3)
#define DRM_ANE_PRIORITY_NORMAL		0
#define DRM_ANE_PRIORITY_HIGHEST	4

/**
 * struct drm_ane_context_create - Argument of DRM_IOCTL_ANE_CONTEXT_CREATE
 *
 * A context's jobs run one after another, in the order of submission. ENOSPC
 * means that the file has too many contexts; it may have at least 1024.
 *
 * When one of them hangs, the driver may ban the context for good. Its queued
 * jobs may then end with -ECANCELED, and further submissions may fail with
 * ECANCELED; the client must create a new context. DRM_IOCTL_ANE_JOB_STATUS and
 * DRM_IOCTL_ANE_CONTEXT_DESTROY still work on the old one. The file's buffers,
 * programs, sync objects and other contexts remain usable.
 */
struct drm_ane_context_create {
	/** @flags: None yet. */
	__u32 flags;
	/** @priority: DRM_ANE_PRIORITY_LOWEST to DRM_ANE_PRIORITY_HIGHEST. None starves. */
	__s32 priority;
	/** @handle: Out: the context, never 0. */
	__u32 handle;
	/** @pad: Zero. */
	__u32 pad;
};

/**
 * struct drm_ane_context_destroy - Argument of DRM_IOCTL_ANE_CONTEXT_DESTROY
 *
 * Each unfinished job either runs or is cancelled, and signals in both cases.
 */
struct drm_ane_context_destroy {
	/** @handle: The context. */
	__u32 handle;
	/** @pad: Zero. */
	__u32 pad;
};

/**
 * struct drm_ane_program_create - Argument of DRM_IOCTL_ANE_PROGRAM_CREATE
 *
 * The driver copies the descriptors and validates its copy; EINVAL means that
 * it refused them. The first task is at offset 0, and each links to a later one.
 */
struct drm_ane_program_create {
	/** @descriptors: Address of the task descriptors. */
	__u64 descriptors;
	/** @size: Their size in bytes, a multiple of 4. */
	__u32 size;
	/** @first_task_size: Bytes in the first task. */
	__u32 first_task_size;
	/** @task_count: Tasks in the chain. */
	__u32 task_count;
	/** @flags: None yet. */
	__u32 flags;
	/** @handle: Out: the program, never 0. */
	__u32 handle;
	/** @used_bars: Out: bit n is set if a job must bind BAR n. */
	__u32 used_bars;
	/** @written_bars: Out: bit n is set if the program writes through BAR n. */
	__u32 written_bars;
	/** @pad: Zero. */
	__u32 pad;
};

/**
 * struct drm_ane_program_destroy - Argument of DRM_IOCTL_ANE_PROGRAM_DESTROY
 *
 * Jobs already submitted keep the program, as they keep their buffers.
 */
struct drm_ane_program_destroy {
	/** @handle: The program. */
	__u32 handle;
	/** @pad: Zero. */
	__u32 pad;
};

/**
 * struct drm_ane_binding - The part of a buffer that one BAR points at
 */
struct drm_ane_binding {
	/** @bar: 1 to 31, each at most once in a job. The program need not use it. */
	__u32 bar;
	/** @handle: The buffer. */
	__u32 handle;
	/** @offset: Start within the buffer, a multiple of DRM_ANE_BINDING_ALIGNMENT. */
	__u64 offset;
	/**
	 * @size: Bytes from @offset, not 0. They must lie in the buffer and cover
	 * all that the program reaches through @bar. DMA moves whole 64-byte units.
	 */
	__u64 size;
};

/**
 * struct drm_ane_sync - A sync object to wait for or to signal
 */
struct drm_ane_sync {
	/** @handle: The sync object. */
	__u32 handle;
	/** @flags: None yet. */
	__u32 flags;
	/** @point: A point on its timeline, or 0 to use it as a binary object. */
	__u64 point;
};

/**
 * struct drm_ane_job - One run of a program
 *
 * Jobs of different contexts are ordered by their sync objects alone.
 */
struct drm_ane_job {
	/** @program: The program. */
	__u32 program;
	/** @flags: None yet. */
	__u32 flags;
	/** @bindings: At most DRM_ANE_MAX_BINDINGS of &struct drm_ane_binding. */
	struct drm_ane_array bindings;
	/**
	 * @in_syncs: Array of &struct drm_ane_sync to wait for. Each must hold
	 * a fence when the call is made, or it fails with EINVAL. The job runs
	 * whether or not those fences carry an error.
	 */
	struct drm_ane_array in_syncs;
	/** @out_syncs: Array of &struct drm_ane_sync that signal when the job ends, well or not. */
	struct drm_ane_array out_syncs;
};

/**
 * struct drm_ane_job_submit - Argument of DRM_IOCTL_ANE_JOB_SUBMIT
 *
 * Queues all of the jobs or none, and does not wait for them. ECANCELED means
 * that the context is banned (&struct drm_ane_context_create).
 */
struct drm_ane_job_submit {
	/** @context: The context. */
	__u32 context;
	/** @flags: None yet. */
	__u32 flags;
	/** @jobs: At least one &struct drm_ane_job. */
	struct drm_ane_array jobs;
	/** @first_job: Out: the first job's number. A context counts its jobs from 1. */
	__u64 first_job;
};

/**
 * enum drm_ane_job_state - How far a job has come
 */
enum drm_ane_job_state {
	/** @DRM_ANE_JOB_PENDING: Waiting or running. */
	DRM_ANE_JOB_PENDING = 0,
	/** @DRM_ANE_JOB_ENDED: Over, well or not. Set before its sync objects signal. */
	DRM_ANE_JOB_ENDED,
};

/**
 * struct drm_ane_job_status - Argument of DRM_IOCTL_ANE_JOB_STATUS
 *
 * Never waits. Fails with ENOENT if the job has not been submitted, and with
 * ESTALE if more than &drm_ane_device_info.error_history jobs of the context
 * have failed from that job on.
 */
struct drm_ane_job_status {
	/** @context: The context. */
	__u32 context;
	/** @pad: Zero. */
	__u32 pad;
	/** @job: The job's number. */
	__u64 job;
	/** @state: Out: one of &enum drm_ane_job_state. */
	__u32 state;
	/**
	 * @error: Out: 0, or the negative errno of a job that failed: -ETIMEDOUT
	 * if it hung the engine or faulted, -ECANCELED if it was dropped, as after
	 * a hang in its context, -ENODEV if the engine is out of service. What a
	 * failed job was to write is undefined.
	 */
	__s32 error;
};

/**
 * struct drm_ane_legacy_bo_init - Argument of DRM_IOCTL_ANE_LEGACY_BO_INIT
 */
struct drm_ane_legacy_bo_init {
	/** @handle: Out: the GEM handle. */
	__u32 handle;
	/** @pad: Zero. */
	__u32 pad;
	/** @size: Bytes wanted, not 0. The buffer has whole pages. */
	__u64 size;
	/** @offset: Out: the offset to pass to mmap(). */
	__u64 offset;
};

/**
 * struct drm_ane_legacy_bo_free - Argument of DRM_IOCTL_ANE_LEGACY_BO_FREE
 */
struct drm_ane_legacy_bo_free {
	/** @handle: The buffer. One that names nothing gives EINVAL. */
	__u32 handle;
	/** @pad: Zero. */
	__u32 pad;
};

/**
 * struct drm_ane_legacy_submit - Argument of DRM_IOCTL_ANE_LEGACY_SUBMIT
 *
 * Copies and validates the descriptors, runs them at normal priority and waits.
 * Only a fatal signal ends the wait early. The call fails with the job's error,
 * or with EINVAL for a bad handle, binding or descriptor.
 */
struct drm_ane_legacy_submit {
	/** @tsk_size: Bytes of descriptors at the start of @handles[0], less than its size. */
	__u64 tsk_size;
	/** @td_count: Tasks in the chain. */
	__u32 td_count;
	/** @td_size: Bytes in the first task. */
	__u32 td_size;
	/**
	 * @handles: The buffer of each BAR, or 0 for none. That of BAR 1 must be
	 * 0: it is the rest of BAR 0's buffer, from @tsk_size rounded up to 16.
	 * If the tasks use it, that must be a multiple of DRM_ANE_BINDING_ALIGNMENT.
	 */
	__u32 handles[DRM_ANE_MAX_BINDINGS];
	/** @btsp_handle: A buffer that starts with the first task, and overrides BAR 0's copy. */
	__u32 btsp_handle;
	/** @pad: Zero. */
	__u32 pad;
};

#define DRM_IOCTL_ANE(access, id, type) \
	DRM_IO##access(DRM_COMMAND_BASE + DRM_ANE_##id, struct drm_ane_##type)

#define DRM_IOCTL_ANE_LEGACY_BO_INIT	DRM_IOCTL_ANE(WR, LEGACY_BO_INIT, legacy_bo_init)
#define DRM_IOCTL_ANE_LEGACY_BO_FREE	DRM_IOCTL_ANE(WR, LEGACY_BO_FREE, legacy_bo_free)
#define DRM_IOCTL_ANE_LEGACY_SUBMIT	DRM_IOCTL_ANE(WR, LEGACY_SUBMIT, legacy_submit)
#define DRM_IOCTL_ANE_QUERY		DRM_IOCTL_ANE(WR, QUERY, query)
#define DRM_IOCTL_ANE_BO_CREATE		DRM_IOCTL_ANE(WR, BO_CREATE, bo_create)
#define DRM_IOCTL_ANE_BO_MMAP_OFFSET	DRM_IOCTL_ANE(WR, BO_MMAP_OFFSET, bo_mmap_offset)
#define DRM_IOCTL_ANE_CONTEXT_CREATE	DRM_IOCTL_ANE(WR, CONTEXT_CREATE, context_create)
#define DRM_IOCTL_ANE_CONTEXT_DESTROY	DRM_IOCTL_ANE(WR, CONTEXT_DESTROY, context_destroy)
#define DRM_IOCTL_ANE_PROGRAM_CREATE	DRM_IOCTL_ANE(WR, PROGRAM_CREATE, program_create)
#define DRM_IOCTL_ANE_PROGRAM_DESTROY	DRM_IOCTL_ANE(WR, PROGRAM_DESTROY, program_destroy)
#define DRM_IOCTL_ANE_JOB_SUBMIT	DRM_IOCTL_ANE(WR, JOB_SUBMIT, job_submit)
#define DRM_IOCTL_ANE_JOB_STATUS	DRM_IOCTL_ANE(WR, JOB_STATUS, job_status)

#if defined(__cplusplus)
}
#endif

#endif /* ANE_ACCEL_H */
