// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What a file holds of its quotas. A buffer can outlive its file, and keeps only this of it. */

#include <linux/kref.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/string.h>

#include "ane_account.h"

/**
 * struct ane_account - A file's usage
 * @refcount: Held by its address space and by each charge.
 * @lock: Guards @usage.
 * @usage: The sum of the charges.
 */
struct ane_account {
	struct kref refcount;
	spinlock_t lock; /* see above */
	struct ane_usage usage;
};

/* Returns NULL for want of memory. */
struct ane_account *ane_account_create(void)
{
	struct ane_account *account = kzalloc_obj(*account, GFP_KERNEL_ACCOUNT);

	if (account) {
		kref_init(&account->refcount);
		spin_lock_init(&account->lock);
	}
	return account;
}

static void ane_account_release(struct kref *refcount)
{
	struct ane_account *account = container_of(refcount, struct ane_account, refcount);

	WARN_ON(memchr_inv(&account->usage, 0, sizeof(account->usage)));
	kfree(account);
}

void ane_account_put(struct ane_account *account)
{
	kref_put(&account->refcount, ane_account_release);
}

int ane_charge_take(struct ane_charge *charge, struct ane_account *account,
		    enum ane_resource resource, u64 amount, struct ane_refusal *why)
{
	int ret;

	spin_lock(&account->lock);
	ret = ane_usage_add(&account->usage, resource, amount, why);
	spin_unlock(&account->lock);
	if (ret)
		return ret;

	kref_get(&account->refcount);
	*charge = (struct ane_charge) { account, resource, amount };
	return 0;
}

/* Does nothing to a charge that holds nothing. */
void ane_charge_release(struct ane_charge *charge)
{
	struct ane_account *account = charge->account;

	if (!account)
		return;

	spin_lock(&account->lock);
	ane_usage_remove(&account->usage, charge->resource, charge->amount);
	spin_unlock(&account->lock);
	charge->account = NULL;
	ane_account_put(account);
}
