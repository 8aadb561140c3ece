// SPDX-License-Identifier: MIT
#include "tests/kernel/exploration/hardware.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace exploration {
namespace {

uint8_t job_at(uint32_t address) {
    return static_cast<uint8_t>(address / image_spacing - 1);
}

} // namespace

bool Hardware::require(bool holds, const char* otherwise) {
    if (!holds && !broken_rule)
        broken_rule = otherwise;
    return holds;
}

uint32_t Hardware::read(uint32_t offset) {
    require(!faulted, "a register was read after a DART fault");
    if (offset == ANE_TM_IDLE_REG)
        return ane_tm_idle_set(0, run_count == 0 || phase == Phase::Rung);
    for (uint32_t index = 0; index < ANE_FIFO_COUNT; ++index) {
        Fifo& fifo = fifos[index];
        if (offset == ANE_TM_EVENT_COUNT_REG(index))
            return fifo.count;
        if (offset == ANE_TM_EVENT_CODE_REG(index))
            return ane_tm_event_network_id_set(ane_tm_event_code_set(0, index, ANE_EVENT_FINISHED),
                                               index, fifo.network_ids[0]);
        if (offset == ANE_TM_EVENT_UNKNOWN_2_REG(index) && fifo.count > 0) {
            *std::shift_left(fifo.network_ids.begin(), fifo.network_ids.end(), 1) = 0;
            --fifo.count;
        }
    }
    return 0;
}

bool Hardware::write(uint32_t offset, uint32_t value) {
    if (offset >= ANE_TQ_ADDRESS) {
        const uint32_t queue = (offset - ANE_TQ_ADDRESS) / ANE_TQ_STRIDE;
        write_queue(queue, offset - queue * ANE_TQ_STRIDE, value);
    } else if (offset == ANE_TM_ENABLE_REG) {
        enabled = ane_tm_enable_get(value) != 0;
    } else if (offset == ANE_TM_TASK_ADDRESS_REG) {
        task_address = value;
    }
    return offset == ANE_TM_PUSH_QUEUE_REG && ring(ane_tm_push_queue_get(value));
}

void Hardware::write_queue(uint32_t queue, uint32_t offset, uint32_t value) {
    if (offset == ANE_TQ_IN_USE_REG)
        in_use[queue] = ane_tq_in_use_get(value) != 0;
    for (uint32_t index = 0; index < ANE_SLOT_COUNT; ++index) {
        const uint32_t in_slot = offset - index * ANE_SLOT_STRIDE;
        Slot& slot = slots[queue][index];
        if (in_slot == ANE_SLOT_BAR_REG(ANE_BAR_TASKS))
            slot.job = job_at(value);
        else if (in_slot == ANE_SLOT_VALID_REG)
            slot = ane_slot_valid_get(value) ? Slot{slot.job, true} : Slot{};
    }
    for (const Run& run : std::span(runs).first(run_count)) {
        const Slot& slot = slots[run.queue][run.slot];
        require(in_use[run.queue] && slot.valid && slot.job == run.job,
                "the slot of a running job was changed");
    }
}

bool Hardware::ring(uint8_t queue) {
    const uint32_t address = std::exchange(task_address, 0);
    const Run run = {job_at(address), queue, address % image_spacing == program.entry[1]};
    const Slot& slot = slots[queue][run.slot];
    if (!require(enabled && in_use[queue] && slot.valid && slot.job == run.job,
                 "the doorbell was rung for a job that is not loaded") ||
        !require(run_count < runs.size(), "a third doorbell was rung"))
        return false;
    runs[run_count++] = run;
    return true;
}

void Hardware::post(uint32_t fifo) {
    Fifo& into = fifos[fifo];
    if (require(into.count < into.network_ids.size(), "events pile up unread"))
        into.network_ids[into.count++] = ane_network_id(runs[0].slot);
}

void Hardware::end_run() {
    runs = {runs[1], Run{}};
    --run_count;
    phase = Phase::Rung;
}

bool Hardware::holds(uint8_t job) const {
    return std::ranges::count(std::span(runs).first(run_count), job, &Run::job) > 0;
}

} // namespace exploration
