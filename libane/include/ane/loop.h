/* SPDX-License-Identifier: MIT */
/*
 * A completion loop: one thread keeps any number of runs and program loads in flight, and takes
 * each as it ends. It waits and reads through io_uring, or with poll() and pread() where that is
 * disabled. It is part of libane, and the conventions are those of ane.h.
 */
#ifndef ANE_LOOP_H
#define ANE_LOOP_H

#include <ane/ane.h>

#ifdef __cplusplus
extern "C" {
#endif

/** One thread at a time may use it. It may serve several devices. */
typedef struct ane_loop ane_loop;

typedef struct ane_loop_options {
    size_t size;
} ane_loop_options;

typedef struct ane_loop_info {
    size_t size;
    size_t pending;         /**< Runs and loads that ane_loop_wait() has yet to return. */
    const char* why_polled; /**< Why it does without io_uring, or NULL. */
} ane_loop_info;

typedef struct ane_completion {
    size_t size;
    uint64_t ended;       /**< 1, or 0 if the time ran out or nothing is pending. */
    void* tag;            /**< As given with the run or the load. */
    ane_error* error;     /**< NULL if it went well. The caller releases it. */
    ane_program* program; /**< From a load that went well. The caller releases it. */
} ane_completion;

ANE_CHECKED ane_error* ane_loop_create(const ane_loop_options* options, ane_loop** loop);
ANE_CHECKED ane_error* ane_loop_describe(const ane_loop* loop, ane_loop_info* info);
/** Pending runs go on, and pending loads are abandoned. */
ANE_API void ane_loop_release(ane_loop* loop);

/* Unless one of these two fails, exactly one completion follows it. */

/** Starts a run, as ane_instance_submit() does. */
ANE_CHECKED ane_error* ane_loop_submit(ane_loop* loop, ane_instance* instance,
                                       const ane_run_options* options, void* tag);
/** Checks a program's file, and starts to read its weights into their device buffer. Reading goes
 * on within ane_loop_wait(). */
ANE_CHECKED ane_error* ane_loop_load(ane_loop* loop, ane_device* device, const char* path,
                                     const ane_program_options* options, void* tag);

/** Waits up to `timeout_ns`, or for ever if that is negative, for one run or load to end. It
 * returns at once if none is pending. Its own error is the loop's, and loses no completion. */
ANE_CHECKED ane_error* ane_loop_wait(ane_loop* loop, int64_t timeout_ns,
                                     ane_completion* completion);

#ifdef __cplusplus
}
#endif

#endif
