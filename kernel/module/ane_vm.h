/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_VM_H
#define ANE_VM_H

#include <linux/kref.h>
#include <linux/mutex.h>

#include <drm/drm_mm.h>

#include "ane_account.h"
#include "ane_job.h"

struct ane_device;

/**
 * struct ane_vm - An address space: an open file's, or the driver's own
 * @refcount: Held by its owner, its ranges and its contexts.
 * @ane: The device, which it keeps.
 * @account: What its owner holds of its quotas.
 * @domain: Its page tables.
 * @lock: Guards @mm.
 * @mm: Which addresses are taken.
 * @zeros: A page that follows every range, read-only, in case DMA reads ahead.
 * @client: The state machine's account of it, under the host's lock.
 */
struct ane_vm {
	struct kref refcount;
	struct ane_device *ane;
	struct ane_account *account;
	struct iommu_domain *domain;
	struct mutex lock; /* see above */
	struct drm_mm mm;
	struct page *zeros;
	struct ane_client client;
};

/**
 * struct ane_range - Addresses in an address space
 * @vm: The address space, or NULL if none are reserved.
 * @node: The addresses, with those of the page of zeros.
 * @mapped: Whether there is memory behind them.
 */
struct ane_range {
	struct ane_vm *vm;
	struct drm_mm_node node;
	bool mapped;
};

static inline u32 ane_range_address(const struct ane_range *range)
{
	return range->node.start;
}

struct ane_vm *ane_vm_create(struct ane_device *ane);
struct ane_vm *ane_vm_get(struct ane_vm *vm);
void ane_vm_put(struct ane_vm *vm);

int ane_range_reserve(struct ane_range *range, struct ane_vm *vm, size_t size);
int ane_range_map(struct ane_range *range, struct page **pages, bool writable);
void ane_range_release(struct ane_range *range);

#endif
