// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The device node: open and close, the table of ioctls, and fdinfo. */

#include <linux/capability.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#include <drm/drm_accel.h>
#include <drm/drm_drv.h>
#include <drm/drm_file.h>
#include <drm/drm_ioctl.h>
#include <drm/drm_print.h>

#include "ane_context.h"
#include "ane_device.h"
#include "ane_file.h"
#include "ane_gem.h"
#include "ane_image.h"

static int ane_file_open(struct drm_device *drm, struct drm_file *drm_file)
{
	struct ane_device *ane = to_ane_device(drm);
	struct ane_file *file;
	struct ane_vm *vm;
	int ret;

	/* Few programs retry an open() that a signal has interrupted. */
	ret = wait_for_completion_killable(&ane->probe.done);
	if (ret)
		return ret;

	vm = ane_vm_create(ane);
	if (IS_ERR(vm))
		return PTR_ERR(vm);

	file = kzalloc_obj(*file, GFP_KERNEL_ACCOUNT);
	if (!file) {
		ane_vm_put(vm);
		return -ENOMEM;
	}

	file->drm = drm_file;
	file->vm = vm;
	xa_init_flags(&file->contexts, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	xa_init_flags(&file->images, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	mutex_init(&file->legacy_lock);
	mutex_init(&file->syncobj_lock);
	drm_file->driver_priv = file;
	return 0;
}

/* Waits for nothing. A running job finishes and the others are cancelled; each keeps its memory. */
static void ane_file_close(struct drm_device *drm, struct drm_file *drm_file)
{
	struct ane_host *host = &to_ane_device(drm)->host;
	struct ane_file *file = drm_file->driver_priv;
	struct ane_context *context;
	struct ane_image *image;
	unsigned long handle;

	scoped_guard(ane_host, host)
		ane_engine_close_client(&host->engine, &file->vm->client);

	xa_for_each(&file->contexts, handle, context)
		ane_context_put(context);
	xa_destroy(&file->contexts);
	xa_for_each(&file->images, handle, image)
		ane_image_put(image);
	xa_destroy(&file->images);
	if (file->legacy_context)
		ane_context_put(file->legacy_context);

	mutex_destroy(&file->legacy_lock);
	mutex_destroy(&file->syncobj_lock);
	ane_vm_put(file->vm);
	kfree(file);
}

static void ane_file_show_fdinfo(struct drm_printer *p, struct drm_file *drm_file)
{
	struct ane_file *file = drm_file->driver_priv;

	drm_printf(p, "drm-engine-ane:\t%llu ns\n", READ_ONCE(file->vm->client.busy_ns));
	drm_show_memory_stats(p, drm_file);
}

static int ane_ioctl_query(struct ane_file *file, struct drm_ane_query *args,
			   struct ane_refusal *why)
{
	void __user *answer = u64_to_user_ptr(args->pointer);
	struct ane_device *ane = file->vm->ane;
	struct drm_ane_device_info info;
	size_t known = min_t(size_t, args->size, sizeof(info));
	int ret;

	ret = ane_check_query(args, why);
	if (ret)
		return ret;

	ane_describe_device(&info, ane->chip, ane->host.engine.config.slot_count,
			    ns_capable_noaudit(&init_user_ns, CAP_SYS_NICE));
	if (answer && (copy_to_user(answer, &info, known) ||
		       clear_user(answer + known, args->size - known)))
		return -EFAULT;

	args->size = sizeof(info);
	return 0;
}

#define ANE_DEFINE_IOCTL(name)								\
static int ane_call_##name(struct drm_device *drm, void *args, struct drm_file *file)	\
{											\
	struct ane_refusal why = {};							\
	int ret = ane_ioctl_##name(file->driver_priv, args, &why);			\
											\
	if (ret)									\
		drm_dbg_driver(drm, #name ": %pe: %s\n", ERR_PTR(ret), why.text);	\
	return ret;									\
}

ANE_DEFINE_IOCTL(legacy_bo_init)
ANE_DEFINE_IOCTL(legacy_bo_free)
ANE_DEFINE_IOCTL(legacy_submit)
ANE_DEFINE_IOCTL(query)
ANE_DEFINE_IOCTL(bo_create)
ANE_DEFINE_IOCTL(bo_mmap_offset)
ANE_DEFINE_IOCTL(context_create)
ANE_DEFINE_IOCTL(context_destroy)
ANE_DEFINE_IOCTL(program_create)
ANE_DEFINE_IOCTL(program_destroy)
ANE_DEFINE_IOCTL(job_submit)
ANE_DEFINE_IOCTL(job_status)

static const struct drm_ioctl_desc ane_ioctls[] = {
	DRM_IOCTL_DEF_DRV(ANE_LEGACY_BO_INIT, ane_call_legacy_bo_init, 0),
	DRM_IOCTL_DEF_DRV(ANE_LEGACY_BO_FREE, ane_call_legacy_bo_free, 0),
	DRM_IOCTL_DEF_DRV(ANE_LEGACY_SUBMIT, ane_call_legacy_submit, 0),
	DRM_IOCTL_DEF_DRV(ANE_QUERY, ane_call_query, 0),
	DRM_IOCTL_DEF_DRV(ANE_BO_CREATE, ane_call_bo_create, 0),
	DRM_IOCTL_DEF_DRV(ANE_BO_MMAP_OFFSET, ane_call_bo_mmap_offset, 0),
	DRM_IOCTL_DEF_DRV(ANE_CONTEXT_CREATE, ane_call_context_create, 0),
	DRM_IOCTL_DEF_DRV(ANE_CONTEXT_DESTROY, ane_call_context_destroy, 0),
	DRM_IOCTL_DEF_DRV(ANE_PROGRAM_CREATE, ane_call_program_create, 0),
	DRM_IOCTL_DEF_DRV(ANE_PROGRAM_DESTROY, ane_call_program_destroy, 0),
	DRM_IOCTL_DEF_DRV(ANE_JOB_SUBMIT, ane_call_job_submit, 0),
	DRM_IOCTL_DEF_DRV(ANE_JOB_STATUS, ane_call_job_status, 0),
};

/*
 * The core lets an accel node make calls that assume a primary one, and
 * DRM_IOCTL_GET_UNIQUE then dereferences a NULL master. Allow what a render
 * node would.
 */
static long ane_file_ioctl(struct file *filp, unsigned int cmd, unsigned long arg)
{
	unsigned int flags, nr = DRM_IOCTL_NR(cmd);

	if (DRM_IOCTL_TYPE(cmd) != DRM_IOCTL_BASE)
		return -ENOTTY;
	if (drm_ioctl_flags(nr, &flags) && !(flags & DRM_RENDER_ALLOW))
		return -EACCES;
	if (nr == DRM_IOCTL_NR(DRM_IOCTL_SYNCOBJ_CREATE) ||
	    nr == DRM_IOCTL_NR(DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE))
		return ane_syncobj_add(filp, cmd, arg);

	return drm_ioctl(filp, cmd, arg);
}

/* These SoCs run no 32-bit code, so there is no compat_ioctl. */
static const struct file_operations ane_fops = {
	.owner = THIS_MODULE,
	.open = accel_open,
	.release = drm_release,
	.unlocked_ioctl = ane_file_ioctl,
	.mmap = drm_gem_mmap,
	.llseek = noop_llseek,
	.show_fdinfo = drm_show_fdinfo,
	.fop_flags = FOP_UNSIGNED_OFFSET,
};

const struct drm_driver ane_drm_driver = {
	.driver_features = DRIVER_COMPUTE_ACCEL | DRIVER_GEM | DRIVER_SYNCOBJ |
			   DRIVER_SYNCOBJ_TIMELINE,
	.open = ane_file_open,
	.postclose = ane_file_close,
	.show_fdinfo = ane_file_show_fdinfo,
	.gem_create_object = ane_gem_create_object,
	.gem_prime_import_sg_table = drm_gem_shmem_prime_import_sg_table,
	.ioctls = ane_ioctls,
	.num_ioctls = ARRAY_SIZE(ane_ioctls),
	.fops = &ane_fops,
	.name = ANE_DRIVER_NAME,
	.desc = "Apple Neural Engine",
	.major = ANE_DRIVER_MAJOR,
	.minor = ANE_DRIVER_MINOR,
};
