/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_GEM_H
#define ANE_GEM_H

#include <drm/drm_gem_shmem_helper.h>

#include "ane_vm.h"

struct ane_file;

/**
 * struct ane_bo - A buffer
 * @base: Its pages, or the dma-buf that has them.
 * @lock: Guards @mappings, and their handle counts.
 * @mappings: One for each file that has a handle to it.
 * @charge: To the file that created it, if one did.
 */
struct ane_bo {
	struct drm_gem_shmem_object base;
	struct mutex lock; /* see above */
	struct list_head mappings;
	struct ane_charge charge;
};

/**
 * struct ane_mapping - A buffer's place in one file's address space
 * @refcount: Held by the file's handles together, and by each job's binding.
 * @bo: The buffer, which it keeps and pins.
 * @range: The addresses.
 * @charge: For a buffer that the file did not create.
 * @handles: How many handles the file has to it.
 * @link: In &ane_bo.mappings while there are any.
 */
struct ane_mapping {
	struct kref refcount;
	struct ane_bo *bo;
	struct ane_range range;
	struct ane_charge charge;
	u32 handles;
	struct list_head link;
};

static inline size_t ane_mapping_size(const struct ane_mapping *mapping)
{
	return mapping->bo->base.base.size;
}

struct drm_gem_object *ane_gem_create_object(struct drm_device *drm, size_t size);
struct ane_mapping *ane_mapping_lookup(struct ane_file *file, u32 handle);
int ane_mapping_read(const struct ane_mapping *mapping, void *into, size_t size);
void ane_mapping_put(struct ane_mapping *mapping);

DEFINE_FREE(ane_mapping, struct ane_mapping *, if (_T) ane_mapping_put(_T))

#endif
