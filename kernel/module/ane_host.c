// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Runs the queue state machine in the kernel. Every call into it is made with
 * the lock held, and ane_host_unlock() then brings the timer, the interrupt and
 * the power into line with what it wants.
 */

#include <linux/interrupt.h>
#include <linux/io.h>
#include <linux/iommu.h>
#include <linux/platform_device.h>
#include <linux/pm_runtime.h>

#include "ane_host.h"
#include "ane_power.h"
#include "ane_vm.h"

/* After a fault the engine reads as busy with no events, until the work resets it. */
static u32 ane_host_read(void *data, u32 offset)
{
	struct ane_host *host = data;

	return ane_fault_is_pending(&host->fault) ? 0 : readl(host->regs + offset);
}

static void ane_host_write(void *data, u32 offset, u32 value)
{
	struct ane_host *host = data;

	if (!ane_fault_is_pending(&host->fault))
		writel(value, host->regs + offset);
}

static int ane_host_power_cycle(void *data)
{
	struct ane_host *host = data;
	struct ane_job *job = host->engine.running;
	int ret;

	if (job && job != host->engine.config.scrub && ane_fault_is_pending(&host->fault))
		container_of(job, struct ane_run, job)->faulted = true;

	ret = ane_power_cycle(host->power, job || host->can_reset);
	return ane_fault_clear(&host->fault) ?: ret;
}

static void ane_host_job_done(void *data, struct ane_job *job, int error)
{
	struct ane_run *run = container_of(job, struct ane_run, job);
	struct ane_host *host = data;

	/* After a failed reset, only cutting its power stops the engine using this job's memory. */
	if (host->engine.wedged && host->awake)
		ane_power_off(host->power);
	host->jobs--;
	run->done(run, error);
}

/* The driver owns the IOMMU group, so between two domains DMA is blocked. */
static void ane_host_detach(struct ane_host *host)
{
	if (host->attached)
		iommu_detach_device(host->attached->domain, host->dev);
	host->attached = NULL;
}

static int ane_host_attach(struct ane_host *host, struct ane_vm *vm)
{
	int ret = iommu_attach_device(vm->domain, host->dev);

	if (!ret)
		host->attached = vm;
	return ret;
}

static int ane_host_enter(void *data, struct ane_client *client)
{
	struct ane_host *host = data;
	struct ane_vm *vm = client ? container_of(client, struct ane_vm, client) : host->own_vm;
	struct ane_vm *old = host->attached;
	int ret;

	ane_host_detach(host);
	ret = ane_host_attach(host, vm);
	if (ret && old)
		ane_host_attach(host, old);
	return ret;
}

static struct ane_engine_config ane_host_hooks(struct ane_host *host,
					       struct ane_engine_config config)
{
	config.mmio = (struct ane_mmio) { ane_host_read, ane_host_write, host };
	config.power_cycle = ane_host_power_cycle;
	config.job_done = ane_host_job_done;
	config.enter = ane_host_enter;
	return config;
}

static int ane_host_get_power(struct ane_host *host)
{
	int ret = host->awake ? 0 : pm_runtime_resume_and_get(host->dev);

	host->awake = !ret;
	/* A failed reset cuts the power behind runtime PM's back. */
	return ret ?: ane_power_on(host->power);
}

/* Before a call that may start a job. */
static void ane_host_wake(struct ane_host *host)
{
	struct ane_engine *engine = &host->engine;

	if (host->awake || host->gone)
		return;

	/* System sleep cuts domains that a reset cannot. */
	if (engine->wedged && ane_power_was_cut(host->power))
		ane_engine_revive(engine);
	if (engine->wedged)
		return;

	if (ane_host_get_power(host))
		ane_engine_wedge(engine);
	else if (ane_fault_clear(&host->fault))	/* One from while it was idle is no job's. */
		ane_engine_fault(engine, ktime_get_ns());
	else if (ane_power_take_loss(host->power))
		ane_engine_power_restored(engine);
}

static void ane_host_report(struct ane_host *host)
{
	struct ane_engine *engine = &host->engine;

	if (engine->wedged && !host->wedge_reported && !host->gone)
		dev_err(host->dev, "cannot reset the engine; jobs fail until all its power has been off, as in system sleep\n");
	host->wedge_reported = engine->wedged;

	if (engine->watch.polled && !engine->config.polled) {
		dev_notice(host->dev, "the interrupt is unreliable; polling\n");
		engine->config.polled = true;
	}
}

void ane_host_unlock(struct ane_host *host)
{
	struct ane_engine *engine = &host->engine;
	bool needs_power = host->awake && (engine->running || host->stay_awake);
	bool needs_irq = needs_power && !engine->watch.polled && !engine->wedged;

	ane_host_report(host);

	if (needs_irq && !host->irq_enabled)
		enable_irq(host->irq);
	else if (!needs_irq && host->irq_enabled)
		disable_irq_nosync(host->irq);
	host->irq_enabled = needs_irq;

	if (engine->running)
		hrtimer_start(&host->timer, ns_to_ktime(engine->deadline), HRTIMER_MODE_ABS);
	else
		hrtimer_try_to_cancel(&host->timer);

	if (host->awake && !needs_power) {
		host->awake = false;
		pm_runtime_put_autosuspend(host->dev);
		wake_up(&host->idle);
	}
	mutex_unlock(&host->lock);
}

static bool ane_host_reset_after_fault(struct ane_host *host)
{
	bool faulted = ane_fault_is_pending(&host->fault);

	if (faulted)
		ane_engine_fault(&host->engine, ktime_get_ns());
	return faulted;
}

static irqreturn_t ane_host_interrupt(int irq, void *data)
{
	struct ane_host *host = data;

	guard(ane_host)(host);
	/* After a fault the line cannot be acknowledged, and would pass for a storm. */
	if (host->irq_enabled && !ane_host_reset_after_fault(host))
		ane_engine_interrupt(&host->engine, ktime_get_ns());
	/* The state machine has its own guard against storms, and can carry on by polling. */
	return IRQ_HANDLED;
}

static enum hrtimer_restart ane_host_timer(struct hrtimer *timer)
{
	struct ane_host *host = container_of(timer, struct ane_host, timer);

	queue_work(host->wq, &host->work);
	return HRTIMER_NORESTART;
}

static void ane_host_work(struct work_struct *work)
{
	struct ane_host *host = container_of(work, struct ane_host, work);

	guard(ane_host)(host);
	if (host->awake && !ane_host_reset_after_fault(host))
		ane_engine_timer(&host->engine, ktime_get_ns());
}

/**
 * ane_host_configure_locked() - Start the state machine afresh
 * @host: A host with no jobs, whose engine is in its own address space.
 * @mode: The settings. Its hooks are ignored.
 *
 * Return: 0, or why the engine cannot be used.
 */
int ane_host_configure_locked(struct ane_host *host, const struct ane_engine_config *mode)
{
	const struct ane_engine_config config = ane_host_hooks(host, *mode);
	int ret;

	lockdep_assert_held(&host->lock);

	ret = host->engine.wedged ? -ENODEV : ane_host_get_power(host);
	if (!ret) {
		ane_engine_init(&host->engine, &config);
		return 0;
	}

	/* For when it returns to service. */
	host->engine.config = config;
	host->engine.watch.polled = config.polled;
	return ret;
}

void ane_host_submit_locked(struct ane_host *host, struct ane_run *run)
{
	lockdep_assert_held(&host->lock);

	if (!host->engine.paused)
		ane_host_wake(host);
	host->jobs++;
	ane_engine_submit(&host->engine, &run->job, ktime_get_ns());
}

/* Lets the jobs in flight end, which the watchdog bounds, and keeps the rest queued. */
void ane_host_pause(struct ane_host *host)
{
	scoped_guard(ane_host, host)
		ane_engine_set_paused(&host->engine, true, ktime_get_ns());
	wait_event(host->idle, !READ_ONCE(host->awake));
	/* The waker may not have dropped its power reference yet. */
	guard(ane_host)(host);
}

void ane_host_resume(struct ane_host *host)
{
	guard(ane_host)(host);
	if (host->jobs)
		ane_host_wake(host);
	ane_engine_set_paused(&host->engine, false, ktime_get_ns());
}

/* Enough for the lock to be taken, and for the state machine to fail jobs. */
void ane_host_early_init(struct ane_host *host, struct device *dev, struct ane_power *power)
{
	host->dev = dev;
	host->power = power;
	host->engine.config = ane_host_hooks(host, (struct ane_engine_config) { .slot_count = 1 });
	mutex_init(&host->lock);
	init_waitqueue_head(&host->idle);
	INIT_WORK(&host->work, ane_host_work);
	hrtimer_setup(&host->timer, ane_host_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
}

int ane_host_init(struct ane_host *host, struct platform_device *pdev, struct ane_vm *own_vm)
{
	struct device *dev = host->dev;
	int ret;

	host->own_vm = own_vm;
	host->regs = devm_platform_ioremap_resource_byname(pdev, "engine");
	if (IS_ERR(host->regs))
		return PTR_ERR(host->regs);

	host->irq = platform_get_irq_byname(pdev, "ane");
	if (host->irq < 0)
		return host->irq;

	host->wq = alloc_ordered_workqueue("ane-engine", WQ_MEM_RECLAIM | WQ_HIGHPRI);
	if (!host->wq)
		return -ENOMEM;

	ret = request_threaded_irq(host->irq, NULL, ane_host_interrupt,
				   IRQF_ONESHOT | IRQF_NO_AUTOEN, "ane", host);
	if (ret)
		goto err_destroy_wq;

	ret = ane_fault_init(&host->fault, dev, host->wq, &host->work);
	if (ret) {
		dev_err_probe(dev, ret, "cannot share the DARTs' interrupt\n");
		goto err_free_irq;
	}

	ret = ane_host_enter(host, NULL);
	if (ret)
		goto err_fault_fini;

	return 0;

err_fault_fini:
	ane_fault_fini(&host->fault);
err_free_irq:
	free_irq(host->irq, host);
err_destroy_wq:
	destroy_workqueue(host->wq);
	return ret;
}

/* Fails every job that has not started, now and later, and is done with the registers. */
void ane_host_stop(struct ane_host *host)
{
	ane_host_pause(host);

	guard(ane_host)(host);
	host->gone = true;
	ane_engine_wedge(&host->engine);
	ane_engine_forget_client(&host->engine, host->engine.holder);
	ane_host_detach(host);
}

/* After ane_host_stop(), with the power off. */
void ane_host_fini(struct ane_host *host)
{
	ane_fault_fini(&host->fault);
	free_irq(host->irq, host);
	hrtimer_cancel(&host->timer);
	destroy_workqueue(host->wq);
}
