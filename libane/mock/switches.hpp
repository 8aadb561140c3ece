// SPDX-License-Identifier: MIT
// A switch for each guess about the task manager. The first value of each is the likeliest.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ane::mock {

struct Switches {
    /// Level: raised while an enabled FIFO holds entries or is unacknowledged.
    enum class Interrupt { Level, Never, Stuck } interrupt = {};
    /// Whether a job can run from slot 1, or its doorbell hangs the engine.
    enum class SecondSlot { Works, Broken } second_slot = {};
    /// What becomes of a doorbell that is rung while the engine is busy.
    enum class BusyDoorbell { Held, Lost, Wedges } busy_doorbell = {};
    /// Which priority value wins, and whether a queue can take over in the middle of a job.
    enum class Arbitration { LowestFirst, HighestFirst, BetweenTasks } arbitration = {};
    /// SmallFifo drops what does not fit. Early reports a job's end before its last write.
    enum class Events { Masks, SmallFifo, Early } events = {};
    /// When the idle bit drops after the doorbell.
    enum class IdleBit { Late, AtOnce } idle_bit = {};
    /// Fatal: reading any register while an access is being retried hangs the SoC.
    enum class ReadAfterFault { Harmless, Fatal } read_after_fault = {};
    /// NeedsParent: the task manager keeps its state unless the parent domain goes off too.
    enum class PowerCycle { Resets, NeedsParent } power_cycle = {};
    /// What L2 and the datapath's registers hold after a power cycle.
    enum class Memory { Kept, Marker } memory = {};

    size_t fifo_depth() const { return events == Events::SmallFifo ? 4 : SIZE_MAX; }
};

} // namespace ane::mock
