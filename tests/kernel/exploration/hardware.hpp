// SPDX-License-Identifier: MIT
// The task manager with as little state as will do, and the rules of using it. A job is one task.
#pragma once

#include "kernel/userspace/ane_core.hpp"

#include <array>
#include <cstdint>

namespace exploration {

/// Each job has an image of its own, by which the registers name it.
constexpr uint32_t image_spacing = 0x10000;
constexpr ane_program program = {.task_count = 1, .first_task_words = 0x9d, .entry = {0, 0x900}};
constexpr uint32_t image_of(uint8_t job) {
    return (job + 1) * image_spacing;
}

/// Plain bytes, all zero after a power cycle.
struct Hardware {
    /// The idle bit drops a step after the doorbell, and the FIFOs may report an end too early.
    enum class Phase : uint8_t { Rung, Working, InOneFifo, Reported };
    struct Run {
        uint8_t job, queue, slot;
    };
    struct Slot {
        uint8_t job;
        bool valid;
    };
    struct Fifo {
        uint8_t count;
        std::array<uint8_t, 4> network_ids;
    };

    uint32_t read(uint32_t offset);
    /// Returns whether that rang the doorbell, for the last of `runs`.
    bool write(uint32_t offset, uint32_t value);
    /// Posts the end of the first of `runs`.
    void post(uint32_t fifo);
    void end_run();
    bool holds(uint8_t job) const;

    const char* broken_rule;
    uint32_t task_address;
    bool enabled;
    bool faulted;
    Phase phase;
    uint8_t run_count;
    std::array<Run, ANE_SLOT_COUNT> runs;
    std::array<bool, ANE_QUEUE_COUNT> in_use;
    std::array<std::array<Slot, ANE_SLOT_COUNT>, ANE_QUEUE_COUNT> slots;
    std::array<Fifo, ANE_FIFO_COUNT> fifos;

private:
    bool require(bool holds, const char* otherwise);
    bool ring(uint8_t queue);
    void write_queue(uint32_t queue, uint32_t offset, uint32_t value);
};

} // namespace exploration
