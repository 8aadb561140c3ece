/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_POWER_H
#define ANE_POWER_H

#include <linux/mutex.h>
#include <linux/notifier.h>
#include <linux/wait.h>

#define ANE_MAX_DOMAINS	8

struct ane_power;

/**
 * struct ane_domain_watch - Hears that one domain has gone off
 * @notifier: Registered with the domain.
 * @power: The owner.
 */
struct ane_domain_watch {
	struct notifier_block notifier;
	struct ane_power *power;
};

/**
 * struct ane_power - The engine's power domains
 * @dev: The engine.
 * @domains: The domains that its node lists.
 * @lock: Guards @on, which both runtime PM and a reset change.
 * @on: A reference to every domain is held.
 * @watches: One for each domain.
 * @were_off: Bit n is set if domain n has gone off since this was last cleared.
 * @went_off: Woken when a bit is set.
 */
struct ane_power {
	struct device *dev;
	struct dev_pm_domain_list *domains;
	struct mutex lock; /* see above */
	bool on;
	struct ane_domain_watch watches[ANE_MAX_DOMAINS];
	unsigned long were_off;
	wait_queue_head_t went_off;
};

int ane_power_init(struct ane_power *power, struct device *dev);
void ane_power_fini(struct ane_power *power);
int ane_power_on(struct ane_power *power);
void ane_power_off(struct ane_power *power);
int ane_power_cycle(struct ane_power *power, bool wait);
bool ane_power_was_cut(const struct ane_power *power);
bool ane_power_take_loss(struct ane_power *power);

#endif
