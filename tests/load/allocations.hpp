// SPDX-License-Identifier: MIT
// Replaces operator new in the program that links it, to count blocks and to make one fail.
#pragma once

#include <cstdint>

namespace load {

/// Allocated with any form of `new`, and not yet deleted.
int64_t live_blocks();

/// While it lives, one allocation throws std::bad_alloc.
class FailingAllocation {
public:
    enum class Thread { This, AnyOther };

    /// `nth` counts from 1. There may be only one for AnyOther at a time.
    explicit FailingAllocation(int64_t nth, Thread thread = Thread::This);
    FailingAllocation(const FailingAllocation&) = delete;
    FailingAllocation& operator=(const FailingAllocation&) = delete;
    ~FailingAllocation();

    bool happened() const;

private:
    Thread thread_;
};

} // namespace load
