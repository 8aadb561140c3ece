// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Address spaces. The engine has one DART stream, so it is in one of them at a time. */

#include <linux/iommu.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>

#include <drm/drm_drv.h>

#include "ane_args.h"
#include "ane_device.h"
#include "ane_vm.h"

struct ane_vm *ane_vm_create(struct ane_device *ane)
{
	struct ane_vm *vm = kzalloc_obj(*vm, GFP_KERNEL_ACCOUNT);
	int ret = -ENOMEM;

	if (!vm)
		return ERR_PTR(-ENOMEM);

	vm->account = ane_account_create();
	if (!vm->account)
		goto err_free_vm;

	vm->zeros = alloc_page(GFP_KERNEL_ACCOUNT | __GFP_ZERO);
	if (!vm->zeros)
		goto err_put_account;

	vm->domain = iommu_paging_domain_alloc(ane->drm.dev);
	if (IS_ERR(vm->domain)) {
		ret = PTR_ERR(vm->domain);
		goto err_free_page;
	}

	kref_init(&vm->refcount);
	mutex_init(&vm->lock);
	drm_mm_init(&vm->mm, ANE_IOVA_START, ANE_IOVA_END - ANE_IOVA_START);
	vm->ane = ane;
	drm_dev_get(&ane->drm);
	return vm;

err_free_page:
	__free_page(vm->zeros);
err_put_account:
	ane_account_put(vm->account);
err_free_vm:
	kfree(vm);
	return ERR_PTR(ret);
}

struct ane_vm *ane_vm_get(struct ane_vm *vm)
{
	kref_get(&vm->refcount);
	return vm;
}

static void ane_vm_release(struct kref *refcount)
{
	struct ane_vm *vm = container_of(refcount, struct ane_vm, refcount);
	struct ane_device *ane = vm->ane;

	scoped_guard(ane_host, &ane->host)
		ane_engine_forget_client(&ane->host.engine, &vm->client);

	iommu_domain_free(vm->domain);
	drm_mm_takedown(&vm->mm);
	mutex_destroy(&vm->lock);
	__free_page(vm->zeros);
	ane_account_put(vm->account);
	kfree(vm);
	drm_dev_put(&ane->drm);
}

void ane_vm_put(struct ane_vm *vm)
{
	kref_put(&vm->refcount, ane_vm_release);
}

/* Comes before the memory is allocated, so that the address space limits that too. */
int ane_range_reserve(struct ane_range *range, struct ane_vm *vm, size_t size)
{
	int ret;

	guard(mutex)(&vm->lock);
	ret = drm_mm_insert_node(&vm->mm, &range->node, PAGE_ALIGN(size) + PAGE_SIZE);
	if (!ret)
		range->vm = ane_vm_get(vm);
	return ret;
}

/* One call for all the pages, because each call flushes three TLBs. */
int ane_range_map(struct ane_range *range, struct page **pages, bool writable)
{
	const int readable = IOMMU_READ | IOMMU_CACHE;
	struct iommu_domain *domain = range->vm->domain;
	size_t size = range->node.size - PAGE_SIZE;
	struct sg_table table;
	ssize_t mapped;
	int ret;

	ret = sg_alloc_table_from_pages(&table, pages, size >> PAGE_SHIFT, 0, size, GFP_KERNEL);
	if (ret)
		return ret;

	mapped = iommu_map_sg(domain, range->node.start, table.sgl, table.orig_nents,
			      writable ? readable | IOMMU_WRITE : readable, GFP_KERNEL_ACCOUNT);
	sg_free_table(&table);
	if (mapped < 0)
		return mapped;

	ret = iommu_map(domain, range->node.start + size, page_to_phys(range->vm->zeros), PAGE_SIZE,
			readable, GFP_KERNEL_ACCOUNT);
	if (ret)
		iommu_unmap(domain, range->node.start, size);
	range->mapped = !ret;
	return ret;
}

/* Undoes as much of the two calls above as succeeded. */
void ane_range_release(struct ane_range *range)
{
	struct ane_vm *vm = range->vm;

	if (!vm)
		return;

	if (range->mapped)
		iommu_unmap(vm->domain, range->node.start, range->node.size);
	scoped_guard(mutex, &vm->lock)
		drm_mm_remove_node(&range->node);
	*range = (struct ane_range) {};
	ane_vm_put(vm);
}
