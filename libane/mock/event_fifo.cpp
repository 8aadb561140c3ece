// SPDX-License-Identifier: MIT
#include "libane/mock/event_fifo.hpp"

namespace ane::mock {

std::optional<uint32_t> EventFifo::read(uint32_t offset, uint32_t fifo) {
    const Event head = size() == 0 ? Event{} : events_[read_];
    if (offset == ANE_TM_EVENT_COUNT_REG(fifo))
        return static_cast<uint32_t>(size());
    if (offset == ANE_TM_EVENT_CODE_REG(fifo)) {
        uint32_t word = ane_tm_event_code_set(0, fifo, head.code);
        word = ane_tm_event_network_id_set(word, fifo, head.network_id);
        return ane_tm_event_task_id_set(word, fifo, head.task_id);
    }
    if (offset == ANE_TM_EVENT_UNKNOWN_1_REG(fifo))
        return head.queue;
    if (offset == ANE_TM_EVENT_TIME_REG(fifo))
        return head.time;
    if (offset != ANE_TM_EVENT_UNKNOWN_2_REG(fifo))
        return std::nullopt;
    if (++read_ >= events_.size()) {
        events_.clear();
        read_ = 0;
    }
    return 0;
}

} // namespace ane::mock
