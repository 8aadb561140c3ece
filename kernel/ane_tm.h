/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_TM_H
#define ANE_TM_H

#include "ane_job.h"

/**
 * struct ane_mmio - Access to the registers of the task manager and its queues
 * @read: Reads the register at an offset in the engine window.
 * @write: Writes one, after all earlier writes to memory, as writel() does.
 * @host: Passed to both.
 */
struct ane_mmio {
	u32 (*read)(void *host, u32 offset);
	void (*write)(void *host, u32 offset, u32 value);
	void *host;
};

/**
 * struct ane_tm_events - What the event FIFOs held
 * @any: They were not both empty.
 * @progress: Some task of a job in flight has finished.
 */
struct ane_tm_events {
	bool any;
	bool progress;
};

void ane_tm_enable(const struct ane_mmio *mmio, bool polled);
bool ane_tm_is_idle(const struct ane_mmio *mmio);
void ane_tm_set_queue_in_use(const struct ane_mmio *mmio, u32 queue, bool in_use);
void ane_tm_load_slot(const struct ane_mmio *mmio, const struct ane_job *job, u32 slot_count);
void ane_tm_clear_slot(const struct ane_mmio *mmio, const struct ane_job *job);
void ane_tm_ring(const struct ane_mmio *mmio, const struct ane_job *job);
struct ane_tm_events ane_tm_drain(const struct ane_mmio *mmio, struct ane_job *running,
				  struct ane_job *following);

#endif
