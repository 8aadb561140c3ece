// SPDX-License-Identifier: MIT
// The mock's task manager and datapath behind a C interface, for QEMU. No exception crosses it.
#pragma once

// NOLINTBEGIN(modernize-deprecated-headers,modernize-use-using): this is C.
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct AneModel AneModel;

/// Guess: each of these units has a DART of its own.
typedef enum { ANE_DMA_DESCRIPTORS, ANE_DMA_READS, ANE_DMA_WRITES, ANE_DMA_UNITS } AneDmaUnit;

/// Returns false if the DART refuses.
typedef bool AneDma(void* host, AneDmaUnit unit, uint32_t address, void* data, size_t bytes);

/// The members of libane/mock/switches.hpp, with values such as "small-fifo". Null is the default.
typedef struct {
    char* interrupt;
    char* second_slot;
    char* busy_doorbell;
    char* arbitration;
    char* events;
    char* idle_bit;
    char* read_after_fault;
    char* power_cycle;
    char* memory;
} AneSwitches;

typedef enum { ANE_POWER_ON, ANE_POWER_OFF_BUT_PARENT, ANE_POWER_OFF } AnePower;

/// What the next step will do.
typedef enum { ANE_NEXT_NOTHING, ANE_NEXT_START, ANE_NEXT_TASK, ANE_NEXT_RETRY } AneNext;

typedef struct {
    bool job_started, job_ended, hung;
    uint32_t queue, slot;
} AneStep;

/// Starts powered off. Returns null if a switch has no such value.
AneModel* ane_model_new(const AneSwitches* switches, AneDma* dma, void* host);
void ane_model_free(AneModel* model);
/// Both return false where the SoC would not survive.
bool ane_model_read(AneModel* model, uint32_t offset, uint32_t* value);
bool ane_model_write(AneModel* model, uint32_t offset, uint32_t value);
/// The reason for this thread's latest failure or hang.
const char* ane_model_error(void);

void ane_model_set_power(AneModel* model, AnePower power);
void ane_model_allow_stale_l2(AneModel* model, bool allowed);
AneNext ane_model_next(const AneModel* model);
AneStep ane_model_step(AneModel* model, uint64_t now_ns);
bool ane_model_interrupt(const AneModel* model);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-deprecated-headers,modernize-use-using)
