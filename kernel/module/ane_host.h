/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_HOST_H
#define ANE_HOST_H

#include <linux/hrtimer.h>
#include <linux/mutex.h>
#include <linux/wait.h>

#include "ane_engine.h"
#include "ane_fault.h"

struct ane_power;
struct ane_vm;
struct platform_device;

/**
 * struct ane_run - A job on its way through the engine
 * @job: The job.
 * @done: Called once, with the host's lock held, when it has ended.
 * @faulted: Set before @done if a DART fault, and not the watchdog, ended it.
 */
struct ane_run {
	struct ane_job job;
	void (*done)(struct ane_run *run, int error);
	bool faulted;
};

/**
 * struct ane_host - Gives the queue state machine its registers, power and time
 * @dev: The engine.
 * @power: Its power domains.
 * @regs: Its window.
 * @lock: Guards all that follows. Fences are signalled under it, so nothing
 *	that holds it may allocate.
 * @engine: The state machine.
 * @jobs: How many it has.
 * @own_vm: The driver's address space, where the engine rests between clients.
 * @attached: The address space that the DARTs translate, or NULL.
 * @awake: A runtime PM reference is held, so the registers can be accessed.
 * @stay_awake: Keep it even without a running job.
 * @can_reset: Every power domain is known to go off when asked.
 * @wedge_reported: The log has been told that the engine is out of service.
 * @gone: The device has been unbound.
 * @irq: The engine's interrupt.
 * @irq_enabled: It is, which is only while @awake.
 * @fault: The DARTs' interrupt.
 * @timer: Queues @work at the state machine's deadline.
 * @wq: Runs @work.
 * @work: Deals with a fault or a deadline.
 * @idle: Woken when no job is running.
 */
struct ane_host {
	struct device *dev;
	struct ane_power *power;
	void __iomem *regs;
	struct mutex lock; /* see above */
	struct ane_engine engine;
	u32 jobs;
	struct ane_vm *own_vm;
	struct ane_vm *attached;
	bool awake;
	bool stay_awake;
	bool can_reset;
	bool wedge_reported;
	bool gone;
	int irq;
	bool irq_enabled;
	struct ane_fault fault;
	struct hrtimer timer;
	struct workqueue_struct *wq;
	struct work_struct work;
	wait_queue_head_t idle;
};

void ane_host_early_init(struct ane_host *host, struct device *dev, struct ane_power *power);
int ane_host_init(struct ane_host *host, struct platform_device *pdev, struct ane_vm *own_vm);
void ane_host_stop(struct ane_host *host);
void ane_host_fini(struct ane_host *host);

void ane_host_unlock(struct ane_host *host);
DEFINE_GUARD(ane_host, struct ane_host *, mutex_lock(&_T->lock), ane_host_unlock(_T))

int ane_host_configure_locked(struct ane_host *host, const struct ane_engine_config *mode);
void ane_host_submit_locked(struct ane_host *host, struct ane_run *run);
void ane_host_pause(struct ane_host *host);
void ane_host_resume(struct ane_host *host);

#endif
