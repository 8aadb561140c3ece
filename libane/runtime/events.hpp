// SPDX-License-Identifier: MIT
// Waits for descriptors and file reads together: through io_uring, or with poll and pread.
#pragma once

#include "libane/runtime/deadline.hpp"

#include <cerrno>
#include <memory>
#include <span>
#include <vector>

namespace ane::runtime {

struct Read {
    int file = -1;
    std::span<std::byte> into;
    uint64_t offset = 0;
};

struct Event {
    size_t token = 0;
    int64_t result = 0; ///< A negative errno on failure. Otherwise, for a read, its bytes.
};

/// The request should be made again. io_uring cancels those of a thread that ends.
inline bool is_interruption(int64_t result) {
    return result == -EINTR || result == -EAGAIN || result == -ECANCELED;
}

/// Each request gives one event. Its descriptor and memory must last until then, or as this does.
class Events {
public:
    /// Waits for reads that have begun.
    virtual ~Events() = default;

    virtual void watch(int descriptor, size_t token) = 0;
    virtual void read(const Read& request, size_t token) = 0;
    /// Appends the events that there are. It may return before the deadline with none.
    virtual void wait(Deadline deadline, std::vector<Event>& events) = 0;
};

/// Throws SystemError, with the reason, where io_uring cannot be used.
std::unique_ptr<Events> open_ring_events();
std::unique_ptr<Events> open_polled_events();

} // namespace ane::runtime
