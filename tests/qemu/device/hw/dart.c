// SPDX-License-Identifier: MIT
// A DART, as far as Linux's apple-dart uses it. The engine is stream 0, and no other is translated.
#include "qemu/osdep.h"

#include "ane.h"
#include "exec/address-spaces.h"
#include "hw/registerfields.h"
#include "trace.h"

// clang-format off
REG32(PARAMS, 0x00)
    FIELD(PARAMS, PAGE_SHIFT, 24, 4)
REG32(COMMAND, 0x20)
    FIELD(COMMAND, FLUSH, 20, 1)
REG32(STREAM_SELECT, 0x34)
REG32(ERROR, 0x40)
    FIELD(ERROR, FLAG, 31, 1)
REG32(ERROR_ADDRESS, 0x50)
REG32(STREAM_ENABLE, 0xfc)
REG32(CONTROL, 0x100)
    FIELD(CONTROL, TRANSLATE, 7, 1)
REG32(TTBR, 0x200)
    FIELD(TTBR, PAGE, 0, 31)
    FIELD(TTBR, VALID, 31, 1)
// clang-format on

enum { DART_PAGE_SHIFT = 14, DART_PAGE_BYTES = 1 << DART_PAGE_SHIFT };
enum { STRAY_BYTES = 1 << 20 };
enum { INDEX_BITS = 11, TTBR_SHIFT = 12, STREAM_0 = 1, PTE_VALID = 1 };
typedef enum { NO_FAULT, NO_TTBR = 1, NO_TABLE = 2, NO_LEAF = 4, NO_WRITE = 8, NO_READ = 16 } Fault;

static hwaddr pte_target(const AneSoc* soc, uint64_t pte) {
    return (pte & soc->pte_address) << soc->pte_shift;
}

static uint64_t load_pte(hwaddr table, uint32_t index) {
    return address_space_ldq_le(&address_space_memory, table + sizeof(uint64_t) * index,
                                MEMTXATTRS_UNSPECIFIED, NULL);
}

static Fault walk(const AneDart* dart, uint32_t page, uint64_t* leaf) {
    const uint32_t ttbr = dart->regs[R_TTBR];

    if (!FIELD_EX32(ttbr, TTBR, VALID))
        return NO_TTBR;
    const uint64_t table =
        load_pte((hwaddr)FIELD_EX32(ttbr, TTBR, PAGE) << TTBR_SHIFT, page >> INDEX_BITS);
    if (!(table & PTE_VALID))
        return NO_TABLE;
    *leaf = load_pte(pte_target(dart->ane->soc, table), extract32(page, 0, INDEX_BITS));
    return *leaf & PTE_VALID ? NO_FAULT : NO_LEAF;
}

/// Only a flush empties the TLB, so one that the driver misses shows as an access to a stale page.
static Fault translate(AneDart* dart, uint32_t address, bool write, hwaddr* target) {
    const AneSoc* soc = dart->ane->soc;
    const uint32_t page = address >> DART_PAGE_SHIFT;
    typeof(dart->tlb[0])* entry = &dart->tlb[page % ANE_TLB_ENTRIES];

    if (!(dart->regs[R_STREAM_ENABLE] & STREAM_0) ||
        !FIELD_EX32(dart->regs[R_CONTROL], CONTROL, TRANSLATE))
        return NO_TTBR;
    if (!(entry->leaf & PTE_VALID) || entry->page != page) {
        const Fault fault = walk(dart, page, &entry->leaf);
        if (fault)
            return fault;
        entry->page = page;
    }
    if (write && entry->leaf & soc->pte_no_write)
        return NO_WRITE;
    if (!write && entry->leaf & soc->pte_no_read)
        return NO_READ;
    *target = pte_target(soc, entry->leaf) + address % DART_PAGE_BYTES;
    return NO_FAULT;
}

bool ane_dart_dma(void* host, AneDmaUnit unit, uint32_t address, void* data, size_t bytes) {
    AneState* s = host;
    AneDart* dart = &s->darts[s->one_dart ? 0 : unit];
    const bool write = unit == ANE_DMA_WRITES;

    if (s->stray_offsets[unit] == address % DART_PAGE_BYTES)
        address += STRAY_BYTES;
    for (size_t done = 0, part; done < bytes; done += part, address += part) {
        hwaddr target = 0;
        const Fault fault = translate(dart, address, write, &target);
        if (fault) {
            trace_ane_dart_fault(ane_now(), address, fault);
            dart->regs[R_ERROR] = R_ERROR_FLAG_MASK | fault;
            dart->regs[R_ERROR_ADDRESS] = address;
            return false;
        }
        part = MIN(bytes - done, DART_PAGE_BYTES - address % DART_PAGE_BYTES);
        address_space_rw(&address_space_memory, target, MEMTXATTRS_UNSPECIFIED, (char*)data + done,
                         part, write);
    }
    return true;
}

static uint32_t* access_register(AneDart* dart, hwaddr offset) {
    if (!dart->powered)
        ane_soc_dies("a DART was accessed with its power off");
    ane_charge_access(dart->ane);
    return &dart->regs[offset / sizeof(uint32_t)];
}

static uint64_t dart_read(void* opaque, hwaddr offset, unsigned size) {
    const uint32_t value = *access_register(opaque, offset);

    return offset == A_PARAMS ? DART_PAGE_SHIFT << R_PARAMS_PAGE_SHIFT_SHIFT : value;
}

static void dart_write(void* opaque, hwaddr offset, uint64_t value, unsigned size) {
    AneDart* dart = opaque;
    uint32_t* reg = access_register(dart, offset);

    switch (offset) {
    case A_COMMAND: // It finishes at once, so it never reads as busy.
        if (FIELD_EX32(value, COMMAND, FLUSH) && dart->regs[R_STREAM_SELECT] & STREAM_0)
            memset(dart->tlb, 0, sizeof(dart->tlb));
        break;
    case A_ERROR:
        *reg &= ~value;
        ane_update(dart->ane);
        break;
    case A_TTBR:
        if (ane_model_next(dart->ane->model) != ANE_NEXT_NOTHING)
            ane_soc_dies("a DART's table was changed under a job");
        trace_ane_dart_table(ane_now(), value);
        // fall through
    default:
        *reg = value;
    }
}

bool ane_dart_has_error(const AneDart* dart) {
    return FIELD_EX32(dart->regs[R_ERROR], ERROR, FLAG);
}

void ane_dart_set_power(AneDart* dart, bool on) {
    dart->powered = on;
    if (!on) {
        memset(dart->regs, 0, sizeof(dart->regs));
        memset(dart->tlb, 0, sizeof(dart->tlb));
    }
}

void ane_dart_init(AneState* s, AneDart* dart) {
    static const MemoryRegionOps ops = ANE_WORD_OPS(dart_read, dart_write);

    dart->ane = s;
    memory_region_init_io(&dart->mmio, OBJECT(s), &ops, dart, "ane-dart", ANE_DART_BYTES);
    sysbus_init_mmio(SYS_BUS_DEVICE(s), &dart->mmio);
}
