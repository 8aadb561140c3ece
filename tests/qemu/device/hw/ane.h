// SPDX-License-Identifier: MIT
// The Neural Engine of Apple's M1 with its DARTs and its power words. Documentation/emulator.md
// describes what is modelled. The machine is never reset or migrated.
#pragma once

#include "hw/sysbus.h"
#include "model.h"
#include "qemu/timer.h"

#define TYPE_ANE "apple-ane"
OBJECT_DECLARE_SIMPLE_TYPE(AneState, ANE)

enum { ANE_MAX_DOMAINS = 8, ANE_DART_BYTES = 0x4000, ANE_TLB_ENTRIES = 64 };
/// The device's MMIO regions, of which the DARTs are the last, and its interrupt lines.
enum { ANE_MMIO_ENGINE, ANE_MMIO_PMGR, ANE_MMIO_DART };
enum { ANE_IRQ_ENGINE, ANE_IRQ_DART, ANE_IRQ_COUNT };
/// The first power domains on either SoC.
enum { ANE_DOMAIN_SYS, ANE_DOMAIN_SYS_CPU };

typedef struct {
    const char* name;
    hwaddr aperture;
    hwaddr pmgr;
    /// Offsets of the power words. Each is the parent of the next, up to `first_set`; that and
    /// the rest are siblings, and power the engine.
    hwaddr domains[ANE_MAX_DOMAINS];
    int first_set;
    int dart_domains[ANE_DMA_UNITS];
    /// A page-table entry: its address bits, their shift, and its protection bits.
    uint64_t pte_address;
    int pte_shift;
    uint64_t pte_no_write, pte_no_read;
    const char* power_cycle;
} AneSoc;

typedef struct {
    AneState* ane;
    MemoryRegion mmio;
    bool powered;
    uint32_t regs[ANE_DART_BYTES / 4];
    struct {
        uint32_t page;
        uint64_t leaf;
    } tlb[ANE_TLB_ENTRIES];
} AneDart;

/// Something that goes wrong once in every `period` chances, or never if that is 0.
typedef struct {
    uint32_t period;
    uint64_t chances;
    bool active;
} AneMishap;

struct AneState {
    SysBusDevice parent_obj;

    char* soc_name;
    AneSwitches switches;
    bool interrupt_on_dart_line;
    bool one_dart;
    uint32_t start_ns, task_ns, access_ns;
    /// Unless it is 0, a job may read L2 that it never wrote.
    uint32_t stale_l2;
    /// For each unit, an offset in the page. An access that starts there lands far away.
    uint32_t stray_offsets[ANE_DMA_UNITS];
    /// The line stays low although the engine wants it high.
    AneMishap lost;
    /// The line rises before a task, and stays high until a register is read.
    AneMishap spurious;

    const AneSoc* soc;
    MemoryRegion engine_mmio, pmgr_mmio;
    qemu_irq irqs[ANE_IRQ_COUNT];
    AneDart darts[ANE_DMA_UNITS];
    uint32_t power_words[ANE_MAX_DOMAINS];
    /// Whether every domain is on, so that the engine's registers answer.
    bool accessible;
    bool interrupting;
    AneModel* model;
    QEMUTimer* timer;
    int64_t step_time;
};

#define ANE_WORD_OPS(reader, writer)                                                               \
    {                                                                                              \
        .read = (reader), .write = (writer), .endianness = DEVICE_LITTLE_ENDIAN,                   \
        .valid = {.min_access_size = 4, .max_access_size = 4},                                     \
    }

static inline int64_t ane_now(void) {
    return qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
}

/// Ends the run, for what would reset or hang a real machine.
G_NORETURN void ane_soc_dies(const char* reason);
void ane_charge_access(const AneState* s);
/// Brings the interrupt lines and the timer up to date.
void ane_update(AneState* s);

void ane_add_switches(AneState* s);
/// Makes a model with the current switches, in place of any other.
bool ane_apply_switches(AneState* s, Error** errp);

const AneSoc* ane_find_soc(const char* name);
void ane_pmgr_init(AneState* s);

void ane_dart_init(AneState* s, AneDart* dart);
void ane_dart_set_power(AneDart* dart, bool on);
bool ane_dart_has_error(const AneDart* dart);
AneDma ane_dart_dma;
