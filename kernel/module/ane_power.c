// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The power domains. The engine has no reset line, so cutting them all is the
 * only way out of a hang. They are held by hand and not through device links,
 * so that they can be cut even where user space forbids runtime PM.
 */

#include <linux/pm_domain.h>
#include <linux/pm_runtime.h>

#include "ane_power.h"

#define ANE_AUTOSUSPEND_MS	1000
/* DARTs that share a domain with the engine suspend after it, asynchronously. */
#define ANE_CUT_TIMEOUT_MS	100

static int ane_power_notify(struct notifier_block *notifier, unsigned long action, void *data)
{
	struct ane_domain_watch *watch = container_of(notifier, struct ane_domain_watch, notifier);
	struct ane_power *power = watch->power;

	if (action == GENPD_NOTIFY_OFF) {
		set_bit(watch - power->watches, &power->were_off);
		wake_up(&power->went_off);
	}
	return NOTIFY_OK;
}

static void ane_power_put_domains(struct ane_power *power, u32 count)
{
	while (count--)
		pm_runtime_put_sync_suspend(power->domains->pd_devs[count]);
}

int ane_power_on(struct ane_power *power)
{
	guard(mutex)(&power->lock);

	for (u32 i = 0; !power->on && i < power->domains->num_pds; i++) {
		int ret = pm_runtime_resume_and_get(power->domains->pd_devs[i]);

		if (ret) {
			ane_power_put_domains(power, i);
			return ret;
		}
	}
	power->on = true;
	return 0;
}

/* Touches no register of the engine or the DARTs: that is reported to reset the SoC. */
void ane_power_off(struct ane_power *power)
{
	guard(mutex)(&power->lock);

	if (power->on)
		ane_power_put_domains(power, power->domains->num_pds);
	power->on = false;
}

/* Whether every domain has been off since the last cycle or ane_power_take_loss(). */
bool ane_power_was_cut(const struct ane_power *power)
{
	return READ_ONCE(power->were_off) == GENMASK(power->domains->num_pds - 1, 0);
}

/* Whether any domain has, so that the registers must be written again. */
bool ane_power_take_loss(struct ane_power *power)
{
	return xchg(&power->were_off, 0);
}

/**
 * ane_power_cycle() - Cut the power and restore it
 * @power: The domains. The caller holds a runtime PM reference to the engine.
 * @wait: Whether to wait for other devices to let go of them.
 *
 * Return: 0; -EBUSY if some domain stayed on; or why the power did not return.
 */
int ane_power_cycle(struct ane_power *power, bool wait)
{
	bool cut;
	int ret;

	ane_power_take_loss(power);
	/* Through the device links, this lets DARTs with runtime PM go off too. */
	pm_runtime_put_sync_suspend(power->dev);
	ane_power_off(power);
	cut = wait_event_timeout(power->went_off, ane_power_was_cut(power),
				 wait ? msecs_to_jiffies(ANE_CUT_TIMEOUT_MS) : 0);

	/* The caller gets its reference back even if this fails. */
	ret = pm_runtime_get_sync(power->dev);
	if (ret >= 0)
		ret = ane_power_on(power);
	ane_power_take_loss(power);
	return ret ?: cut ? 0 : -EBUSY;
}

static void ane_power_detach(struct ane_power *power, u32 watched)
{
	while (watched--)
		dev_pm_genpd_remove_notifier(power->domains->pd_devs[watched]);
	dev_pm_domain_detach_list(power->domains);
}

int ane_power_init(struct ane_power *power, struct device *dev)
{
	const struct dev_pm_domain_attach_data data = { .pd_flags = PD_FLAG_NO_DEV_LINK };
	int count, ret;

	power->dev = dev;
	mutex_init(&power->lock);
	init_waitqueue_head(&power->went_off);

	count = dev_pm_domain_attach_list(dev, &data, &power->domains);
	if (count <= 0)
		return dev_err_probe(dev, count ?: -EINVAL, "cannot attach the power domains\n");
	if (count > ANE_MAX_DOMAINS) {
		ane_power_detach(power, 0);
		return dev_err_probe(dev, -EINVAL, "too many power domains\n");
	}

	for (u32 i = 0; i < count; i++) {
		struct ane_domain_watch *watch = &power->watches[i];

		watch->power = power;
		watch->notifier.notifier_call = ane_power_notify;
		ret = dev_pm_genpd_add_notifier(power->domains->pd_devs[i], &watch->notifier);
		if (ret) {
			ane_power_detach(power, i);
			return ret;
		}
	}

	pm_runtime_set_autosuspend_delay(dev, ANE_AUTOSUSPEND_MS);
	pm_runtime_use_autosuspend(dev);
	pm_runtime_enable(dev);
	return 0;
}

void ane_power_fini(struct ane_power *power)
{
	pm_runtime_dont_use_autosuspend(power->dev);
	pm_runtime_disable(power->dev);
	ane_power_off(power);
	pm_runtime_set_suspended(power->dev);
	ane_power_detach(power, power->domains->num_pds);
}
