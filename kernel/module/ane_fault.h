/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_FAULT_H
#define ANE_FAULT_H

#include <linux/workqueue.h>

/**
 * struct ane_fault - Listens on the DARTs' interrupt line
 * @irq: The line, which is shared with the IOMMU driver.
 * @masked: Non-zero once the line has fired and been masked.
 * @ignored: The line also carries the engine's completions, so it tells nothing.
 * @wq: Where to queue @work.
 * @work: Queued when the line fires.
 */
struct ane_fault {
	int irq;
	atomic_t masked;
	bool ignored;
	struct workqueue_struct *wq;
	struct work_struct *work;
};

static inline bool ane_fault_is_pending(const struct ane_fault *fault)
{
	return atomic_read(&fault->masked) && !fault->ignored;
}

int ane_fault_init(struct ane_fault *fault, struct device *dev, struct workqueue_struct *wq,
		   struct work_struct *work);
void ane_fault_fini(struct ane_fault *fault);
void ane_fault_settle(struct ane_fault *fault);
int ane_fault_clear(struct ane_fault *fault);

#endif
