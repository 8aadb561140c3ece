/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_DEVICE_H
#define ANE_DEVICE_H

#include <drm/drm_device.h>

#include "ane_host.h"
#include "ane_power.h"
#include "ane_probe.h"

/**
 * struct ane_device - One Neural Engine
 * @drm: The DRM device. Open files and their jobs keep it after an unbind.
 * @chip: The SoC, such as 0x8103.
 * @dma_domain: The IOMMU domain that the DMA API maps imports into. It is shared
 *	by all clients, so the engine never runs in it.
 * @power: The power domains.
 * @host: The queue state machine and what drives it.
 * @probe: The jobs that find out what works.
 * @sleep_notifier: Hears that the system is about to sleep.
 */
struct ane_device {
	struct drm_device drm;
	u32 chip;
	struct iommu_domain *dma_domain;
	struct ane_power power;
	struct ane_host host;
	struct ane_probe probe;
	struct notifier_block sleep_notifier;
};

#define to_ane_device(device)	container_of(device, struct ane_device, drm)

/*
 * Both outlive every device. The first runs the schedulers, and so must not wait
 * for memory. The second does all that may, or that unmaps, and is frozen for
 * system sleep, when the DARTs have no power.
 */
extern struct workqueue_struct *ane_sched_wq;
extern struct workqueue_struct *ane_wq;

void ane_debugfs_init(struct ane_device *ane);

#endif
