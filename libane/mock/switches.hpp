// SPDX-License-Identifier: MIT
// A switch for each guess about the hardware. The first value of each is the likeliest.
#pragma once

#include "libane/mock/datapath/guesses.hpp"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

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
    /// Wedges: an event that finds many others unread hangs the engine.
    enum class Risk { Harmless, Wedges } full_fifo = {};
    /// LosesL2: while another queue has a valid slot, L2 does not last from task to task.
    enum class SlotLoading { Harmless, LosesL2 } slot_loading = {};

    // Only the in-process mock has these three. It stands in for the DARTs and for the module.
    /// A change of address space between jobs, and a new mapping during one.
    Risk table_switch = {}, tlb_flush = {};
    /// The module's parameter.
    bool ring_early = false;

    Guesses datapath;

    size_t fifo_depth() const { return events == Events::SmallFifo ? 4 : SIZE_MAX; }
};

struct SwitchName {
    std::string_view name;
    std::vector<std::string_view> values; ///< The likeliest comes first.
    std::function<void(Switches& switches, size_t value)> set;
};

const std::vector<SwitchName>& switch_names();

// Both take "-" for "_", and throw std::invalid_argument with what would have been valid.
void set_switch(Switches& switches, std::string_view name, std::string_view value);
/// Applies "NAME=VALUE,NAME=VALUE" to `switches`.
Switches parse_switches(std::string_view settings, Switches switches = {});

} // namespace ane::mock
