// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Programs: descriptors are copied and validated once, and never change afterwards. */

#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "ane_file.h"
#include "ane_image.h"
#include "ane_program.h"

static void ane_image_release(struct kref *refcount)
{
	struct ane_image *image = container_of(refcount, struct ane_image, refcount);

	ane_range_release(&image->range);
	vfree(image->descriptors);
	ane_charge_release(&image->charge);
	kfree(image);
}

void ane_image_put(struct ane_image *image)
{
	kref_put(&image->refcount, ane_image_release);
}

/**
 * ane_image_alloc() - Make room for a program
 * @vm: The address space that it will run in.
 * @args: Arguments that ane_check_program_create() accepts.
 * @why: Receives the reason for an error.
 *
 * Return: An image of zeros for the caller to fill and seal, or an ERR_PTR().
 */
struct ane_image *ane_image_alloc(struct ane_vm *vm, const struct drm_ane_program_create *args,
				  struct ane_refusal *why)
{
	struct ane_image *image __free(ane_image) = kzalloc_obj(*image, GFP_KERNEL_ACCOUNT);
	size_t size = PAGE_ALIGN(ane_program_image_bytes(args));
	int ret;

	if (!image)
		return ERR_PTR(-ENOMEM);

	kref_init(&image->refcount);
	ret = ane_charge_take(&image->charge, vm->account, ANE_PROGRAM_BYTES, size, why) ?:
	      ane_range_reserve(&image->range, vm, size);
	if (ret)
		return ERR_PTR(ret);

	image->descriptors = __vmalloc(size, GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN);
	return image->descriptors ? no_free_ptr(image) : ERR_PTR(-ENOMEM);
}

/* Validates the descriptors, and only then lets the engine see them. */
int ane_image_seal(struct ane_image *image, const struct drm_ane_program_create *args,
		   struct ane_refusal *why)
{
	size_t count = PFN_UP(ane_program_image_bytes(args));
	struct page **pages __free(kvfree) = kvmalloc_objs(*pages, count);
	struct ane_task *task __free(kfree) = kmalloc_obj(*task);
	int ret;

	if (!pages || !task)
		return -ENOMEM;

	ret = ane_program_validate(&image->program, image->descriptors, args, task, why);
	if (ret)
		return ret;

	for (size_t i = 0; i < count; i++)
		pages[i] = vmalloc_to_page((void *)image->descriptors + i * PAGE_SIZE);
	return ane_range_map(&image->range, pages, false);
}

/* Returns a reference, or NULL. */
struct ane_image *ane_image_lookup(struct ane_file *file, u32 handle)
{
	struct ane_image *image;

	xa_lock(&file->images);
	image = xa_load(&file->images, handle);
	if (image)
		kref_get(&image->refcount);
	xa_unlock(&file->images);
	return image;
}

int ane_ioctl_program_create(struct ane_file *file, struct drm_ane_program_create *args,
			     struct ane_refusal *why)
{
	struct ane_image *image;
	int ret;

	ret = ane_check_program_create(args, why);
	if (ret)
		return ret;

	image = ane_image_alloc(file->vm, args, why);
	if (IS_ERR(image))
		return PTR_ERR(image);

	if (copy_from_user(image->descriptors, u64_to_user_ptr(args->descriptors), args->size))
		ret = -EFAULT;
	else
		ret = ane_image_seal(image, args, why);
	if (ret)
		goto err_put;

	args->used_bars = image->program.used_bars;
	args->written_bars = image->program.written_bars;
	ret = xa_alloc(&file->images, &args->handle, image, xa_limit_31b, GFP_KERNEL);
	if (ret)
		goto err_put;

	return 0;

err_put:
	ane_image_put(image);
	return ret;
}

int ane_ioctl_program_destroy(struct ane_file *file, struct drm_ane_program_destroy *args,
			      struct ane_refusal *why)
{
	struct ane_image *image;
	int ret;

	ret = ane_check_zero(args->pad, "pad", why);
	if (ret)
		return ret;

	image = xa_erase(&file->images, args->handle);
	if (!image)
		return ane_refuse(why, -ENOENT, "there is no program %u", args->handle);

	ane_image_put(image);
	return 0;
}
