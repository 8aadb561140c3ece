/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef ANE_SLOT_H
#define ANE_SLOT_H

#include "ane_engine.h"

void ane_slot_load(struct ane_engine *engine, struct ane_job *job);
void ane_slot_unload(struct ane_engine *engine, struct ane_job *job);
void ane_slots_fill(struct ane_engine *engine);
void ane_slots_empty(struct ane_engine *engine);
void ane_slots_forget(struct ane_engine *engine);

#endif
