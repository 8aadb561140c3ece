// SPDX-License-Identifier: MIT
// One of the task manager's two event FIFOs.
#pragma once

#include "kernel/registers/ane_regs.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace ane::mock {

struct Event {
    uint32_t code = 0;
    uint32_t network_id = 0;
    uint32_t task_id = 0;
    uint32_t queue = 0;
    uint32_t time = 0;
};

class EventFifo {
public:
    /// The real depth is unknown. Guess: a full FIFO drops the newest event.
    void post(const Event& event, size_t depth) {
        if (size() < depth)
            events_.push_back(event);
        unacknowledged_ = true;
    }

    size_t size() const { return events_.size() - read_; }
    void acknowledge() { unacknowledged_ = false; }

    /// Guess: it asks for the interrupt until it has been both emptied and acknowledged.
    bool wants_interrupt() const { return unacknowledged_ || size() > 0; }

    /// Reads a register of FIFO number `fifo`; nothing if `offset` is not one of them.
    /// Guess: reading an entry's last word is what removes it.
    std::optional<uint32_t> read(uint32_t offset, uint32_t fifo);

private:
    /// Not a deque, whose constructor allocates: a power cycle cannot fail.
    std::vector<Event> events_;
    size_t read_ = 0; ///< Events at the front that have been removed.
    bool unacknowledged_ = false;
};

} // namespace ane::mock
