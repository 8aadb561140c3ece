// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Buffers. One is pinned and mapped into a file's address space for as long as
 * that file has a handle to it or a job that binds it. CPU mappings are cached:
 * the engine is reported to be coherent, although no device tree says so.
 */

#include <linux/highmem.h>
#include <linux/iommu.h>

#include <drm/drm_file.h>
#include <drm/drm_print.h>

#include "ane_device.h"
#include "ane_file.h"
#include "ane_gem.h"

static struct ane_bo *to_ane_bo(struct drm_gem_object *obj)
{
	return container_of(obj, struct ane_bo, base.base);
}

/* The exporter's addresses are in the DMA API's domain, which knows the memory behind them. */
static int ane_map_import(struct ane_mapping *mapping)
{
	struct iommu_domain *dma_domain = mapping->range.vm->ane->dma_domain;
	size_t count = ane_mapping_size(mapping) >> PAGE_SHIFT, found = 0;
	struct page **pages __free(kvfree) = kvmalloc_objs(*pages, count);
	struct scatterlist *sg;
	int i;

	if (!pages)
		return -ENOMEM;

	for_each_sgtable_dma_sg(mapping->bo->base.sgt, sg, i) {
		/* The rest of a partial page would be somebody else's. */
		if (!PAGE_ALIGNED(sg_dma_address(sg) | sg_dma_len(sg)))
			return -EINVAL;

		for (size_t at = 0; at < sg_dma_len(sg) && found < count; at += PAGE_SIZE) {
			phys_addr_t phys = iommu_iova_to_phys(dma_domain, sg_dma_address(sg) + at);

			if (!phys || !pfn_valid(PHYS_PFN(phys)))
				return -EINVAL;
			pages[found++] = pfn_to_page(PHYS_PFN(phys));
		}
	}
	return found == count ? ane_range_map(&mapping->range, pages, true) : -EINVAL;
}

static int ane_map_shmem(struct ane_mapping *mapping)
{
	struct drm_gem_shmem_object *shmem = &mapping->bo->base;
	int ret;

	ret = drm_gem_shmem_pin(shmem);
	if (ret)
		return ret;

	ret = ane_range_map(&mapping->range, shmem->pages, true);
	if (ret)
		drm_gem_shmem_unpin(shmem);
	return ret;
}

static void ane_mapping_release(struct kref *refcount)
{
	struct ane_mapping *mapping = container_of(refcount, struct ane_mapping, refcount);
	struct drm_gem_shmem_object *shmem = &mapping->bo->base;
	bool pinned = mapping->range.mapped && !drm_gem_is_imported(&shmem->base);

	ane_range_release(&mapping->range);
	if (pinned)
		drm_gem_shmem_unpin(shmem);
	drm_gem_object_put(&shmem->base);
	ane_charge_release(&mapping->charge);
	kfree(mapping);
}

/* The caller keeps the device, as an open file or a context does. */
void ane_mapping_put(struct ane_mapping *mapping)
{
	kref_put(&mapping->refcount, ane_mapping_release);
}

static int ane_charge_import(struct ane_mapping *mapping, struct ane_vm *vm)
{
	struct ane_refusal why;
	int ret;

	if (mapping->bo->charge.account == vm->account)
		return 0;

	ret = ane_charge_take(&mapping->charge, vm->account, ANE_IMPORT_BYTES,
			      ane_mapping_size(mapping), &why);
	if (ret)
		drm_dbg_driver(&vm->ane->drm, "import: %pe: %s\n", ERR_PTR(ret), why.text);
	return ret;
}

static struct ane_mapping *ane_mapping_create(struct ane_bo *bo, struct ane_vm *vm)
{
	struct ane_mapping *mapping = kzalloc_obj(*mapping, GFP_KERNEL_ACCOUNT);
	struct drm_gem_object *obj = &bo->base.base;
	int ret;

	if (!mapping)
		return ERR_PTR(-ENOMEM);

	kref_init(&mapping->refcount);
	drm_gem_object_get(obj);
	mapping->bo = bo;

	ret = ane_charge_import(mapping, vm) ?: ane_range_reserve(&mapping->range, vm, obj->size);
	if (!ret)
		ret = drm_gem_is_imported(obj) ? ane_map_import(mapping) : ane_map_shmem(mapping);
	if (ret) {
		ane_mapping_put(mapping);
		return ERR_PTR(ret);
	}
	return mapping;
}

static struct ane_mapping *ane_mapping_find(struct ane_bo *bo, const struct ane_file *file)
{
	struct ane_mapping *mapping;

	lockdep_assert_held(&bo->lock);

	list_for_each_entry(mapping, &bo->mappings, link)
		if (mapping->range.vm == file->vm)
			return mapping;
	return NULL;
}

/* Returns a reference, or NULL if the handle names nothing. */
struct ane_mapping *ane_mapping_lookup(struct ane_file *file, u32 handle)
{
	struct drm_gem_object *obj = drm_gem_object_lookup(file->drm, handle);
	struct ane_mapping *mapping;

	if (!obj)
		return NULL;

	scoped_guard(mutex, &to_ane_bo(obj)->lock) {
		mapping = ane_mapping_find(to_ane_bo(obj), file);
		if (mapping)
			kref_get(&mapping->refcount);
	}
	drm_gem_object_put(obj);
	return mapping;
}

/* Copies the start of a buffer, which must not be an import. */
int ane_mapping_read(const struct ane_mapping *mapping, void *into, size_t size)
{
	struct drm_gem_shmem_object *shmem = &mapping->bo->base;

	if (drm_gem_is_imported(&shmem->base))
		return -EINVAL;

	for (size_t at = 0; at < size; at += PAGE_SIZE)
		memcpy_from_page(into + at, shmem->pages[at >> PAGE_SHIFT], 0,
				 min(size - at, PAGE_SIZE));
	return 0;
}

static int ane_gem_open(struct drm_gem_object *obj, struct drm_file *drm_file)
{
	struct ane_file *file = drm_file->driver_priv;
	struct ane_bo *bo = to_ane_bo(obj);
	struct ane_mapping *mapping;

	guard(mutex)(&bo->lock);
	mapping = ane_mapping_find(bo, file);
	if (!mapping) {
		mapping = ane_mapping_create(bo, file->vm);
		if (IS_ERR(mapping))
			return PTR_ERR(mapping);
		list_add(&mapping->link, &bo->mappings);
	}
	mapping->handles++;
	return 0;
}

static void ane_gem_close(struct drm_gem_object *obj, struct drm_file *drm_file)
{
	struct ane_bo *bo = to_ane_bo(obj);
	struct ane_mapping *mapping;

	scoped_guard(mutex, &bo->lock) {
		mapping = ane_mapping_find(bo, drm_file->driver_priv);
		if (--mapping->handles)
			return;
		list_del(&mapping->link);
	}
	ane_mapping_put(mapping);
}

static enum drm_gem_object_status ane_gem_status(struct drm_gem_object *obj)
{
	return DRM_GEM_OBJECT_RESIDENT;
}

static void ane_gem_free(struct drm_gem_object *obj)
{
	ane_charge_release(&to_ane_bo(obj)->charge);
	mutex_destroy(&to_ane_bo(obj)->lock);
	drm_gem_shmem_object_free(obj);
}

static const struct drm_gem_object_funcs ane_gem_funcs = {
	.free = ane_gem_free,
	.open = ane_gem_open,
	.close = ane_gem_close,
	.status = ane_gem_status,
	.print_info = drm_gem_shmem_object_print_info,
	.pin = drm_gem_shmem_object_pin,
	.unpin = drm_gem_shmem_object_unpin,
	.get_sg_table = drm_gem_shmem_object_get_sg_table,
	.vmap = drm_gem_shmem_object_vmap,
	.vunmap = drm_gem_shmem_object_vunmap,
	.mmap = drm_gem_shmem_object_mmap,
	.vm_ops = &drm_gem_shmem_vm_ops,
};

struct drm_gem_object *ane_gem_create_object(struct drm_device *drm, size_t size)
{
	struct ane_bo *bo = kzalloc_obj(*bo, GFP_KERNEL_ACCOUNT);

	if (!bo)
		return ERR_PTR(-ENOMEM);

	mutex_init(&bo->lock);
	INIT_LIST_HEAD(&bo->mappings);
	bo->base.base.funcs = &ane_gem_funcs;
	return &bo->base.base;
}

int ane_ioctl_bo_create(struct ane_file *file, struct drm_ane_bo_create *args,
			struct ane_refusal *why)
{
	struct drm_gem_shmem_object *shmem;
	struct ane_charge charge;
	int ret;

	ret = ane_check_bo_create(args, why) ?:
	      ane_charge_take(&charge, file->vm->account, ANE_BUFFER_BYTES, args->size, why);
	if (ret)
		return ret;

	shmem = drm_gem_shmem_create(&file->vm->ane->drm, args->size);
	if (IS_ERR(shmem)) {
		ane_charge_release(&charge);
		/* shmem says ENOSPC for want of an inode, which here would mean the quota. */
		return PTR_ERR(shmem) == -ENOSPC ? -ENOMEM : PTR_ERR(shmem);
	}

	to_ane_bo(&shmem->base)->charge = charge;
	ret = drm_gem_handle_create(file->drm, &shmem->base, &args->handle);
	drm_gem_object_put(&shmem->base);
	return ret;
}

int ane_ioctl_bo_mmap_offset(struct ane_file *file, struct drm_ane_bo_mmap_offset *args,
			     struct ane_refusal *why)
{
	struct drm_gem_object *obj;
	int ret;

	ret = ane_check_zero(args->pad, "pad", why);
	if (ret)
		return ret;

	obj = drm_gem_object_lookup(file->drm, args->handle);
	if (!obj)
		return ane_refuse(why, -ENOENT, "there is no buffer %u", args->handle);

	args->offset = drm_vma_node_offset_addr(&obj->vma_node);
	drm_gem_object_put(obj);
	return 0;
}
