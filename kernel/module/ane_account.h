/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_ACCOUNT_H
#define ANE_ACCOUNT_H

#include "ane_quota.h"

struct ane_account;

/**
 * struct ane_charge - A part of a file's quota that one object holds; starts as zeros
 * @account: The file's account, which it keeps, or NULL if it holds nothing.
 * @resource: What it holds.
 * @amount: How much.
 */
struct ane_charge {
	struct ane_account *account;
	enum ane_resource resource;
	u64 amount;
};

struct ane_account *ane_account_create(void);
void ane_account_put(struct ane_account *account);

int ane_charge_take(struct ane_charge *charge, struct ane_account *account,
		    enum ane_resource resource, u64 amount, struct ane_refusal *why);
void ane_charge_release(struct ane_charge *charge);

#endif
