// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The platform driver of the Neural Engine in Apple's M1 family. It drives the
 * task manager directly, without the engine's firmware.
 */

#include <linux/dma-mapping.h>
#include <linux/iommu.h>
#include <linux/module.h>
#include <linux/of.h>
#include <linux/platform_device.h>
#include <linux/pm_runtime.h>
#include <linux/suspend.h>

#include <drm/drm_drv.h>

#include "ane_device.h"
#include "ane_file.h"
#include "ane_vm.h"

/* The widest physical address that any of the DARTs can reach. */
#define ANE_DMA_BITS	42

struct workqueue_struct *ane_sched_wq;
struct workqueue_struct *ane_wq;

static int ane_check_platform(struct device *dev)
{
	if (of_property_match_string(dev->of_node, "reg-names", "dart0") >= 0)
		return dev_err_probe(dev, -EINVAL,
				     "this node is for the earliest driver; all DARTs must be in iommus\n");
	if (!device_iommu_mapped(dev))
		return dev_err_probe(dev, -ENODEV, "no IOMMU; is CONFIG_APPLE_DART set?\n");
	/* With smaller pages the DARTs cannot translate, and would expose all memory. */
	if (PAGE_SIZE != ANE_PAGE_BYTES)
		return dev_err_probe(dev, -EINVAL, "needs CONFIG_ARM64_16K_PAGES\n");

	dma_set_max_seg_size(dev, UINT_MAX);
	return dma_set_mask_and_coherent(dev, DMA_BIT_MASK(ANE_DMA_BITS));
}

static void ane_release_iommu(void *dev)
{
	iommu_device_release_dma_owner(dev);
}

static void ane_put_own_vm(void *vm)
{
	ane_vm_put(vm);
}

/* Takes the engine out of the DMA API's domain, and returns the driver's own address space. */
static struct ane_vm *ane_claim_iommu(struct ane_device *ane)
{
	struct device *dev = ane->drm.dev;
	struct ane_vm *vm;
	int ret;

	ane->dma_domain = iommu_get_domain_for_dev(dev);
	ret = iommu_device_claim_dma_owner(dev, ane) ?:
	      devm_add_action_or_reset(dev, ane_release_iommu, dev);
	if (ret)
		return ERR_PTR(ret);

	vm = ane_vm_create(ane);
	if (IS_ERR(vm))
		return vm;

	ret = devm_add_action_or_reset(dev, ane_put_own_vm, vm);
	return ret ? ERR_PTR(ret) : vm;
}

static void ane_take_down(struct ane_device *ane)
{
	ane_host_stop(&ane->host);
	ane_power_fini(&ane->power);
	ane_host_fini(&ane->host);
}

/* The probe's own jobs must not be left waiting. */
static void ane_quiesce(struct ane_device *ane)
{
	flush_work(&ane->probe.work);
	ane_host_pause(&ane->host);
}

/* A domain cannot be cycled once a device in it is prepared, which a job that hangs now needs. */
static int ane_sleep_notify(struct notifier_block *notifier, unsigned long action, void *data)
{
	struct ane_device *ane = container_of(notifier, struct ane_device, sleep_notifier);

	if (action == PM_SUSPEND_PREPARE || action == PM_HIBERNATION_PREPARE)
		ane_quiesce(ane);
	else if (action == PM_POST_SUSPEND || action == PM_POST_HIBERNATION)
		ane_host_resume(&ane->host);
	return NOTIFY_OK;
}

static int ane_platform_probe(struct platform_device *pdev)
{
	struct device *dev = &pdev->dev;
	struct ane_device *ane;
	struct ane_vm *vm;
	int ret;

	ret = ane_check_platform(dev);
	if (ret)
		return ret;

	ane = devm_drm_dev_alloc(dev, &ane_drm_driver, struct ane_device, drm);
	if (IS_ERR(ane))
		return PTR_ERR(ane);

	ane->chip = (uintptr_t)of_device_get_match_data(dev);
	platform_set_drvdata(pdev, ane);
	ane_host_early_init(&ane->host, dev, &ane->power);

	vm = ane_claim_iommu(ane);
	if (IS_ERR(vm))
		return dev_err_probe(dev, PTR_ERR(vm), "cannot take over the DARTs\n");

	ret = ane_power_init(&ane->power, dev);
	if (ret)
		return ret;

	ret = ane_host_init(&ane->host, pdev, vm);
	if (ret) {
		ane_power_fini(&ane->power);
		return ret;
	}

	ret = ane_probe_init(&ane->probe, &ane->host);
	if (ret)
		goto err_take_down;

	ane_debugfs_init(ane);
	ret = drm_dev_register(&ane->drm, 0);
	if (ret)
		goto err_probe_fini;

	queue_work(ane_wq, &ane->probe.work);
	ane->sleep_notifier.notifier_call = ane_sleep_notify;
	register_pm_notifier(&ane->sleep_notifier);
	return 0;

err_probe_fini:
	ane_probe_fini(&ane->probe);
err_take_down:
	ane_take_down(ane);
	return ret;
}

static void ane_platform_remove(struct platform_device *pdev)
{
	struct ane_device *ane = platform_get_drvdata(pdev);

	unregister_pm_notifier(&ane->sleep_notifier);
	drm_dev_unplug(&ane->drm);
	flush_work(&ane->probe.work);
	ane_take_down(ane);
	ane_probe_fini(&ane->probe);
}

/* The next kernel must not find DMA in flight. */
static void ane_platform_shutdown(struct platform_device *pdev)
{
	ane_quiesce(platform_get_drvdata(pdev));
}

static int ane_runtime_suspend(struct device *dev)
{
	struct ane_device *ane = dev_get_drvdata(dev);

	ane_power_off(&ane->power);
	return 0;
}

static int ane_runtime_resume(struct device *dev)
{
	struct ane_device *ane = dev_get_drvdata(dev);

	return ane_power_on(&ane->power);
}

/* For a device that was bound after the notifier had been called. */
static int ane_prepare(struct device *dev)
{
	struct ane_device *ane = dev_get_drvdata(dev);

	ane_host_pause(&ane->host);
	return 0;
}

static void ane_complete(struct device *dev)
{
	struct ane_device *ane = dev_get_drvdata(dev);

	ane_host_resume(&ane->host);
}

static const struct dev_pm_ops ane_pm_ops = {
	.prepare = pm_sleep_ptr(ane_prepare),
	.complete = pm_sleep_ptr(ane_complete),
	SYSTEM_SLEEP_PM_OPS(pm_runtime_force_suspend, pm_runtime_force_resume)
	RUNTIME_PM_OPS(ane_runtime_suspend, ane_runtime_resume, NULL)
};

static const struct of_device_id ane_of_match[] = {
	{ .compatible = "apple,t8103-ane", .data = (void *)0x8103 },
	{ .compatible = "apple,t6000-ane", .data = (void *)0x6000 },
	{ }
};
MODULE_DEVICE_TABLE(of, ane_of_match);

static struct platform_driver ane_platform_driver = {
	.probe = ane_platform_probe,
	.remove = ane_platform_remove,
	.shutdown = ane_platform_shutdown,
	.driver_managed_dma = true,
	.driver = {
		.name = ANE_DRIVER_NAME,
		.of_match_table = ane_of_match,
		.pm = &ane_pm_ops,
	},
};

static int __init ane_module_init(void)
{
	int ret;

	ane_sched_wq = alloc_workqueue("ane-sched", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (!ane_sched_wq)
		return -ENOMEM;

	ane_wq = alloc_workqueue("ane", WQ_UNBOUND | WQ_FREEZABLE, 0);
	if (!ane_wq) {
		ret = -ENOMEM;
		goto err_destroy_sched_wq;
	}

	ret = platform_driver_register(&ane_platform_driver);
	if (ret)
		goto err_destroy_wq;

	return 0;

err_destroy_wq:
	destroy_workqueue(ane_wq);
err_destroy_sched_wq:
	destroy_workqueue(ane_sched_wq);
	return ret;
}
module_init(ane_module_init);

static void __exit ane_module_exit(void)
{
	platform_driver_unregister(&ane_platform_driver);
	destroy_workqueue(ane_wq);
	destroy_workqueue(ane_sched_wq);
}
module_exit(ane_module_exit);

MODULE_DESCRIPTION("Apple Neural Engine");
MODULE_LICENSE("Dual MIT/GPL");
