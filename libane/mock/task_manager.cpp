// SPDX-License-Identifier: MIT
#include "libane/mock/task_manager.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ane::mock {
namespace {

constexpr uint32_t word_bytes = sizeof(uint32_t);
/// What the first two error registers of a healthy engine hold.
constexpr uint32_t healthy = 0x22222222;

constexpr uint32_t tm_index(uint32_t offset) {
    return (offset - ANE_TM_ADDRESS) / word_bytes;
}

constexpr uint32_t queue_of(uint32_t offset) {
    return (offset - ANE_TQ_ADDRESS) / ANE_TQ_STRIDE;
}

/// Guess: timestamps count at 24 MHz, like the block's other counters.
constexpr uint32_t timestamp(uint64_t now_ns) {
    return static_cast<uint32_t>(now_ns * 3 / 125);
}

/// Guess: bit n of a mask posts event code n.
constexpr bool posts(uint32_t mask, uint32_t code) {
    return (mask >> code & 1) != 0;
}

} // namespace

ane_tq TaskManager::Queue::registers() const {
    ane_tq fields;
    ane_tq_unpack(&fields, words.data());
    return fields;
}

ane_slot TaskManager::Queue::slot(uint32_t index) const {
    const uint32_t offset = ANE_SLOT_ADDRESS - ANE_TQ_ADDRESS + index * ANE_SLOT_STRIDE;
    ane_slot fields;
    ane_slot_unpack(&fields, &words[offset / word_bytes]);
    return fields;
}

TaskManager::State::State() {
    words[tm_index(ANE_TM_DISPATCH_REG)] = ane_tm_dispatch_set(0, 1);
    words[tm_index(ANE_TM_ERROR_REG(0))] = healthy;
    words[tm_index(ANE_TM_ERROR_REG(1))] = healthy;
}

TaskManager::TaskManager(Datapath& datapath, Bus& bus) : datapath_(datapath), bus_(bus) {}

uint32_t& TaskManager::stored(uint32_t offset) {
    if (!powered_)
        throw Fault(fmt::format("register {:#x} was accessed with the power off", offset));
    if (offset % word_bytes == 0) {
        if (tm_index(offset) < ANE_TM_WORDS)
            return state_.words[tm_index(offset)];
        if (queue_of(offset) < ANE_QUEUE_COUNT)
            return state_.queues[queue_of(offset)]
                .words[(offset - ANE_TQ_ADDRESS) % ANE_TQ_STRIDE / word_bytes];
    }
    throw Fault(fmt::format("there is no register at {:#x}", offset));
}

uint32_t TaskManager::tm_word(uint32_t offset) const {
    return state_.words[tm_index(offset)];
}

uint32_t TaskManager::read(uint32_t offset) {
    const uint32_t value = stored(offset);
    if (offset == ANE_TM_IDLE_REG)
        return ane_tm_idle_set(0, idle());
    for (uint32_t fifo = 0; fifo < ANE_FIFO_COUNT; ++fifo)
        if (const auto word = state_.fifos[fifo].read(offset, fifo))
            return *word;
    return queue_of(offset) < ANE_QUEUE_COUNT ? read_queue_status(offset, value) : value;
}

/// Guess: a queue counts the descriptors that it has yet to finish, and is idle when none are left.
uint32_t TaskManager::read_queue_status(uint32_t offset, uint32_t otherwise) const {
    const uint32_t queue = queue_of(offset);
    uint32_t pending =
        state_.job && state_.job->queue == queue ? state_.job->chain.tasks_left() : 0;
    for (const ChainStart& doorbell : state_.queues[queue].doorbells)
        pending += doorbell.task_count;

    switch (offset - queue * ANE_TQ_STRIDE) {
    case ANE_TQ_IDLE_REG:
        return ane_tq_idle_set(0, pending == 0);
    case ANE_TQ_PENDING_REG:
        return ane_tq_pending_set(0, std::min(pending, ANE_TQ_PENDING_MAX));
    default:
        return otherwise;
    }
}

void TaskManager::write(uint32_t offset, uint32_t value) {
    uint32_t& word = stored(offset);
    if (offset == ANE_TM_IRQ_ACK_REG) {
        // Guess: one bit acknowledges both FIFOs, and reads back as 0.
        if (ane_tm_irq_ack_get(value))
            std::ranges::for_each(state_.fifos, &EventFifo::acknowledge);
        return;
    }
    word = value;
    if (offset == ANE_TM_PUSH_QUEUE_REG)
        ring(value);
}

/// Guess: the cycle resets everything. On t600x, state is known to survive a partial one.
void TaskManager::set_power(bool on) {
    if (powered_ && !on) {
        state_ = State();
        datapath_.reset();
    }
    powered_ = on;
}

/// Guess: the bit drops when the job starts, which is a step later than its doorbell.
bool TaskManager::idle() const {
    return !state_.job && state_.hang.empty();
}

/// Guess: the line is a level, gated by one enable bit and another for each FIFO.
bool TaskManager::interrupt() const {
    if (!ane_tm_irq_enable_get(tm_word(ANE_TM_IRQ_ENABLE_REG)))
        return false;
    for (uint32_t fifo = 0; fifo < ANE_FIFO_COUNT; ++fifo)
        if (ane_tm_irq_fifo_enable_get(tm_word(ANE_TM_IRQ_FIFO_ENABLE_REG(fifo)), fifo) &&
            state_.fifos[fifo].wants_interrupt())
            return true;
    return false;
}

/// Guess: a doorbell rung while the engine is busy is held, one for each slot of the queue.
void TaskManager::ring(uint32_t doorbell) {
    const uint32_t info = tm_word(ANE_TM_TASK_COUNT_REG);
    const ChainStart start = {.address = tm_word(ANE_TM_TASK_ADDRESS_REG),
                              .first_task_words = ane_tm_first_task_words_get(info),
                              .task_count = ane_tm_task_count_get(info)};
    if (start.task_count == 0)
        return;

    const uint32_t queue = ane_tm_push_queue_get(doorbell);
    std::deque<ChainStart>& held = state_.queues[queue].doorbells;
    if (held.size() == ANE_SLOT_COUNT)
        hang(fmt::format("queue {} cannot hold another doorbell", queue));
    else
        held.push_back(start);
}

/// Guess: queues compete only between jobs, and the lowest priority value wins.
std::optional<uint32_t> TaskManager::arbitrate() const {
    const uint32_t control = tm_word(ANE_TM_ENABLE_REG);
    if (!ane_tm_enable_get(control) || !ane_tm_dispatch_get(control))
        return std::nullopt;

    const auto priority = [&](uint32_t queue) { return state_.queues[queue].registers().priority; };
    std::optional<uint32_t> winner;
    for (uint32_t queue = 0; queue < ANE_QUEUE_COUNT; ++queue)
        if (!state_.queues[queue].doorbells.empty() &&
            (!winner || priority(queue) < priority(*winner)))
            winner = queue;
    return winner;
}

/// Guess: the job's slot is the valid one with its first task's network ID, in a queue in use.
uint32_t TaskManager::choose_slot(uint32_t queue, uint32_t network_id) const {
    if (!state_.queues[queue].registers().in_use)
        throw Fault(fmt::format("queue {} is not marked in use", queue));
    for (uint32_t index = 0; index < ANE_SLOT_COUNT; ++index) {
        const ane_slot slot = state_.queues[queue].slot(index);
        if (slot.valid && slot.network_id == network_id)
            return index;
    }
    throw Fault(fmt::format("no valid slot of queue {} has network ID {:#x}", queue, network_id));
}

void TaskManager::start_job(uint32_t queue) {
    const ChainStart start = state_.queues[queue].doorbells.front();
    state_.queues[queue].doorbells.pop_front();

    const uint32_t network_id = fetch_header(bus_, start.address).network_id;
    const uint32_t slot = choose_slot(queue, network_id);
    state_.job = Job{TaskChain(start), queue, slot};
    stored(ANE_TM_COMMITTED_NETWORK_ID_REG) = ane_tm_committed_network_id_set(0, network_id);
    ++jobs_started_[queue][slot];
}

/// Guess: each task reads the BARs afresh, so loading over a running job's slot does harm.
void TaskManager::run_task(uint64_t now_ns) {
    Job& job = *state_.job;
    const ane_slot slot = state_.queues[job.queue].slot(job.slot);
    post_events(job.chain.run_task(datapath_, std::to_array(slot.bar), bus_), now_ns);
    if (job.chain.tasks_left() == 0)
        state_.job.reset();
}

/// Guess: each FIFO has its mask, and the event follows the task's last write. What causes the
/// codes other than "finished" is unknown, so they never occur.
void TaskManager::post_events(const ane_header& header, uint64_t now_ns) {
    const std::array<uint32_t, ANE_FIFO_COUNT> masks = {header.events, header.debug_events};
    for (uint32_t fifo = 0; fifo < ANE_FIFO_COUNT; ++fifo)
        if (posts(masks[fifo], ANE_EVENT_FINISHED))
            state_.fifos[fifo].post({.code = ANE_EVENT_FINISHED,
                                     .network_id = header.network_id,
                                     .task_id = header.task_id,
                                     .queue = state_.job->queue,
                                     .time = timestamp(now_ns)});
}

/// As on silicon, there is no event and the engine never goes idle. Guess: a DART fault looks the
/// same from here, the engine retrying for ever; the latch and its interrupt are the bus's.
void TaskManager::hang(std::string reason) {
    if (state_.hang.empty())
        state_.hang = std::move(reason);
}

bool TaskManager::has_work() const {
    return state_.hang.empty() && (state_.job || arbitrate());
}

void TaskManager::step(uint64_t now_ns) {
    if (!state_.hang.empty())
        return;
    try {
        if (state_.job)
            run_task(now_ns);
        else if (const auto queue = arbitrate())
            start_job(*queue);
    } catch (const std::exception& error) {
        // Not only Fault: a host that runs out of memory must lose the job and no more.
        const uint32_t task = state_.job ? state_.job->chain.tasks_done() : 0;
        hang(fmt::format("task {}: {}", task, error.what()));
    }
}

} // namespace ane::mock
