// SPDX-License-Identifier: MIT
// What differs between the SoCs.
#include "qemu/osdep.h"

#include "ane.h"

static const AneSoc socs[] = {
    {
        .name = "t8103",
        .aperture = 0x26a000000,
        .pmgr = 0x23b700000,
        .domains = {0x470, 0xc000, 0xc008, 0xc010, 0xc018, 0xc020, 0xc028, 0xc030},
        .first_set = 3,
        .dart_domains = {ANE_DOMAIN_SYS, ANE_DOMAIN_SYS, ANE_DOMAIN_SYS},
        .pte_address = MAKE_64BIT_MASK(12, 24),
        .pte_no_write = BIT(7),
        .pte_no_read = BIT(8),
        .power_cycle = "resets",
    },
    {
        .name = "t6000",
        .aperture = 0x284000000,
        .pmgr = 0x28e080000,
        .domains = {0x268, 0x2c8, 0xc000, 0xc008, 0xc010, 0xc018, 0xc020, 0xc028},
        .first_set = 4,
        .dart_domains = {ANE_DOMAIN_SYS, ANE_DOMAIN_SYS_CPU, ANE_DOMAIN_SYS_CPU},
        .pte_address = MAKE_64BIT_MASK(10, 28),
        .pte_shift = 4,
        .pte_no_write = BIT(2),
        .pte_no_read = BIT(3),
        .power_cycle = "needs-parent",
    },
};

const AneSoc* ane_find_soc(const char* name) {
    for (size_t i = 0; i < ARRAY_SIZE(socs); i++)
        if (g_str_equal(socs[i].name, name))
            return &socs[i];
    return NULL;
}
