// SPDX-License-Identifier: MIT
// The mock's switches that are no guesses about the hardware: who shares an engine, and which
// faults to inject.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace ane::transport {

struct EngineOptions {
    /// Open files with the same switches have one engine, as those of a device node do.
    bool shared = false;
    /// The module's parameter: clear the engine between clients with a job, or a power cycle.
    bool scrub = true;
    /// A job may read L2 that it never wrote, as on silicon. Otherwise it hangs.
    bool stale_l2 = false;
    /// One in so many interrupts is lost, and one in so many steps is followed by one for nothing.
    uint32_t lose_interrupt_every = 0, spurious_interrupt_every = 0;
    /// An access at this offset in its page lands elsewhere, as if the validator had missed it.
    std::optional<uint32_t> stray_read_offset, stray_write_offset;
};

/// Returns false if `name` is not one of the members. Takes "-" for "_", and throws
/// std::invalid_argument for a bad value.
bool set_engine_option(EngineOptions& options, std::string_view name, std::string_view value);

} // namespace ane::transport
