// SPDX-License-Identifier: MIT
// What one client does under load. It knows only the transport seam, so it runs as a thread on the
// mock and as a process on the module.
#pragma once

#include "libane/transport/transport.hpp"

#include <chrono>
#include <functional>

namespace load {

/// The device under test must make an access fault if it starts at this offset in its page.
constexpr uint32_t stray_offset = 0x3fc0;

/// Each rate is "one in so many, at random"; 0 is never.
struct Plan {
    uint64_t seed = 1;         ///< Sets the data too, so each client needs its own.
    uint64_t jobs = 0;         ///< Whose outcome is checked. Those that are abandoned come on top.
    uint32_t hang_rate = 0;    ///< Jobs with a task that hangs the engine.
    uint32_t fault_rate = 0;   ///< Jobs that read or write at `stray_offset`.
    uint32_t abandon_rate = 0; ///< Rounds, of about nine jobs, that close the file without waiting.
    /// A fence that takes longer counts as lost.
    std::chrono::seconds patience{300};
};

/// Kept up to date as the client goes, so that it may lie in memory that outlives the process.
struct Tally {
    uint64_t submitted = 0;
    uint64_t right = 0;     ///< Ended well, with the right output.
    uint64_t hung = 0;      ///< Meant to hang, and ended with ETIMEDOUT.
    uint64_t faulted = 0;   ///< Meant to fault, and ended with ETIMEDOUT.
    uint64_t cancelled = 0; ///< Behind one of those in its context, and ended with ECANCELED.
    uint64_t abandoned = 0; ///< Its file was closed, and its fence signalled all the same.
    uint64_t retried = 0;   ///< Calls that failed with ENOMEM, and were made again.
    uint64_t files = 0;

    uint64_t checked() const { return right + hung + faulted + cancelled; }
    Tally& operator+=(const Tally& other);
};

using Open = std::function<std::unique_ptr<ane::transport::Transport>()>;

/// Adds to `tally`. Throws std::runtime_error at the first wrong output, wrong status, refused call
/// or lost fence. The client never has more than a few pages mapped.
void run_client(const Open& open, const Plan& plan, Tally& tally);

} // namespace load
