// SPDX-License-Identifier: MIT
#pragma once

#include <algorithm>
#include <chrono>

namespace ane::runtime {

/// On CLOCK_MONOTONIC, which sync objects use.
using Deadline = std::chrono::steady_clock::time_point;

constexpr int64_t forever = -1;

/// A negative timeout never expires.
inline Deadline deadline_after(int64_t timeout_ns) {
    const Deadline now = Deadline::clock::now();
    const std::chrono::nanoseconds timeout(timeout_ns);
    return timeout_ns < 0 || timeout > Deadline::max() - now ? Deadline::max() : now + timeout;
}

/// For one system call: never negative, and short enough for any kernel to add to its clock.
inline timespec time_until(Deadline deadline) {
    using namespace std::chrono;
    const auto left = std::clamp<nanoseconds>(deadline - Deadline::clock::now(), {}, hours(1));
    return {duration_cast<seconds>(left).count(), (left % seconds(1)).count()};
}

} // namespace ane::runtime
