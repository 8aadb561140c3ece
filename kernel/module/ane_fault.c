// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A DART fault stalls the engine, which retries for ever, and reading one of its
 * registers meanwhile hangs the SoC. The IOMMU driver logs a fault but tells
 * nobody, so this shares its interrupt.
 */

#include <linux/delay.h>
#include <linux/interrupt.h>
#include <linux/of.h>
#include <linux/of_irq.h>
#include <linux/smp.h>

#include "ane_fault.h"

/* The first time round, the IOMMU driver only clears what was latched while masked. */
#define ANE_UNMASK_ATTEMPTS	3

static irqreturn_t ane_fault_handler(int irq, void *data)
{
	struct ane_fault *fault = data;

	/* Each retry would interrupt again. */
	if (!atomic_xchg(&fault->masked, 1))
		disable_irq_nosync(irq);
	queue_work(fault->wq, fault->work);
	return IRQ_HANDLED;
}

/* If the line is raised and unmasked, returns once its handlers have run. */
void ane_fault_settle(struct ane_fault *fault)
{
	fsleep(USEC_PER_MSEC);
	/* The CPU that takes the line may have had interrupts off all that time. */
	kick_all_cpus_sync();
	fsleep(USEC_PER_MSEC);
	synchronize_irq(fault->irq);
}

/* Listens again, after a power cycle. Returns -EIO if the faults go on. */
int ane_fault_clear(struct ane_fault *fault)
{
	for (u32 i = 0; i < ANE_UNMASK_ATTEMPTS && ane_fault_is_pending(fault); i++) {
		/* The handler sets the flag first, and may not have masked the line yet. */
		synchronize_irq(fault->irq);
		atomic_set(&fault->masked, 0);
		enable_irq(fault->irq);
		ane_fault_settle(fault);
	}
	return ane_fault_is_pending(fault) ? -EIO : 0;
}

int ane_fault_init(struct ane_fault *fault, struct device *dev, struct workqueue_struct *wq,
		   struct work_struct *work)
{
	struct device_node *dart __free(device_node) = of_parse_phandle(dev->of_node, "iommus", 0);

	fault->wq = wq;
	fault->work = work;
	fault->irq = of_irq_get(dart, 0);
	if (fault->irq <= 0)
		return fault->irq ?: -EINVAL;

	return request_irq(fault->irq, ane_fault_handler, IRQF_SHARED, "ane-fault", fault);
}

/* The engine's power is off, so it cannot be holding the line. */
void ane_fault_fini(struct ane_fault *fault)
{
	free_irq(fault->irq, fault);
	if (atomic_read(&fault->masked))
		enable_irq(fault->irq);
}
