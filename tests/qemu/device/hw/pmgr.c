// SPDX-License-Identifier: MIT
// The engine's words in the power manager. Other words read as 0, so their domains never come on.
#include "qemu/osdep.h"

#include "ane.h"
#include "trace.h"

enum { PMGR_BYTES = 0x14000, STATE_BITS = 4, STATE_ON = 0xf };

static uint32_t* find_word(AneState* s, hwaddr offset) {
    for (int i = 0; i < ANE_MAX_DOMAINS; i++)
        if (s->soc->domains[i] == offset)
            return &s->power_words[i];
    return NULL;
}

static bool is_on(const AneState* s, int domain) {
    for (; domain >= 0; domain = MIN(domain, s->soc->first_set) - 1)
        if (extract32(s->power_words[domain], STATE_BITS, STATE_BITS) != STATE_ON)
            return false;
    return true;
}

/// One domain that is off makes the registers unreachable, but only all of them stop the engine.
static void distribute_power(AneState* s) {
    bool all = true, any = false;

    for (int set = s->soc->first_set; set < ANE_MAX_DOMAINS; set++) {
        all &= is_on(s, set);
        any |= is_on(s, set);
    }
    if (all != s->accessible)
        trace_ane_power(ane_now(), all);
    s->accessible = all;

    if (all)
        ane_model_set_power(s->model, ANE_POWER_ON);
    else if (!any)
        ane_model_set_power(s->model, is_on(s, ANE_DOMAIN_SYS_CPU) ? ANE_POWER_OFF_BUT_PARENT
                                                                   : ANE_POWER_OFF);
    for (int i = 0; i < ANE_DMA_UNITS; i++)
        ane_dart_set_power(&s->darts[i], is_on(s, s->soc->dart_domains[i]));
    ane_update(s);
}

static uint64_t pmgr_read(void* opaque, hwaddr offset, unsigned size) {
    const uint32_t* word = find_word(opaque, offset);

    ane_charge_access(opaque);
    return word ? *word : 0;
}

static void pmgr_write(void* opaque, hwaddr offset, uint64_t value, unsigned size) {
    uint32_t* word = find_word(opaque, offset);

    ane_charge_access(opaque);
    if (!word)
        return;
    // The actual state follows the target at once.
    *word = deposit32(value, STATE_BITS, STATE_BITS, value);
    distribute_power(opaque);
}

void ane_pmgr_init(AneState* s) {
    static const MemoryRegionOps ops = ANE_WORD_OPS(pmgr_read, pmgr_write);

    memory_region_init_io(&s->pmgr_mmio, OBJECT(s), &ops, s, "ane-pmgr", PMGR_BYTES);
    sysbus_init_mmio(SYS_BUS_DEVICE(s), &s->pmgr_mmio);
}
