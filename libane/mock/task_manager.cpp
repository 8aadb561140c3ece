// SPDX-License-Identifier: MIT
#include "libane/mock/task_manager.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace ane::mock {
namespace {

constexpr uint32_t word_bytes = sizeof(uint32_t);
/// What the first two error registers of a healthy engine hold.
constexpr uint32_t healthy = 0x22222222;
/// What a FIFO holds under `full_fifo=wedges`. On silicon, 84 entries have been seen.
constexpr size_t wedging_depth = 256;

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

uint32_t TaskManager::Queue::pending_tasks() const {
    uint32_t pending = job ? job->chain.tasks_left() : 0;
    for (const ChainStart& doorbell : doorbells)
        pending += doorbell.task_count;
    return pending;
}

TaskManager::State::State() {
    words[tm_index(ANE_TM_DISPATCH_REG)] = ane_tm_dispatch_set(0, 1);
    words[tm_index(ANE_TM_ERROR_REG(0))] = healthy;
    words[tm_index(ANE_TM_ERROR_REG(1))] = healthy;
}

TaskManager::TaskManager(Datapath& datapath, Bus& descriptors, Bus& tensors,
                         const Switches& switches)
    : datapath_(datapath), descriptors_(descriptors), tensors_(tensors), switches_(switches) {}

uint32_t& TaskManager::stored(uint32_t offset) {
    if (power_ != Power::On)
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
    if (state_.stalled && switches_.read_after_fault == Switches::ReadAfterFault::Fatal)
        throw Fault(fmt::format("register {:#x} was read after a DART fault", offset));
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
    const uint32_t pending = state_.queues[queue].pending_tasks();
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

/// As seen on t600x: the engine never goes idle again, and later jobs post their events without
/// computing their results.
void TaskManager::lose_datapath_alone() {
    if (!has_pending_tasks() && state_.hang.empty())
        return;
    for (Queue& queue : state_.queues) {
        queue.job.reset();
        queue.doorbells = {};
    }
    state_.hang.clear();
    state_.stalled = false;
    state_.deranged = true;
}

void TaskManager::set_power(Power power) {
    power_ = power;
    if (power == Power::On)
        return;
    if (power == Power::OffButParent && switches_.power_cycle == Switches::PowerCycle::NeedsParent)
        lose_datapath_alone();
    else
        state_ = State();
    if (switches_.memory == Switches::Memory::Marker)
        datapath_.reset();
}

bool TaskManager::has_started_job() const {
    return std::ranges::any_of(state_.queues, [](const Queue& q) { return q.job.has_value(); });
}

bool TaskManager::has_pending_tasks() const {
    return std::ranges::any_of(state_.queues, &Queue::pending_tasks);
}

bool TaskManager::has_other_valid_slot(uint32_t queue) const {
    return std::ranges::any_of(state_.queues, [&](const Queue& other) {
        return &other != &state_.queues[queue] && (other.slot(0).valid || other.slot(1).valid);
    });
}

/// Guess: the bit drops when the job starts, which is a step later than its doorbell.
bool TaskManager::idle() const {
    const bool busy = switches_.idle_bit == Switches::IdleBit::AtOnce ? arbitrate().has_value()
                                                                      : has_started_job();
    return !busy && state_.hang.empty() && !state_.stalled && !state_.deranged;
}

/// Guess: the line is a level, gated by one enable bit and another for each FIFO.
bool TaskManager::fifos_want_interrupt() const {
    if (!ane_tm_irq_enable_get(tm_word(ANE_TM_IRQ_ENABLE_REG)))
        return false;
    for (uint32_t fifo = 0; fifo < ANE_FIFO_COUNT; ++fifo)
        if (ane_tm_irq_fifo_enable_get(tm_word(ANE_TM_IRQ_FIFO_ENABLE_REG(fifo)), fifo) &&
            state_.fifos[fifo].wants_interrupt())
            return true;
    return false;
}

bool TaskManager::interrupt() const {
    if (power_ != Power::On || switches_.interrupt == Switches::Interrupt::Never)
        return false;
    return switches_.interrupt == Switches::Interrupt::Stuck ? state_.has_interrupted
                                                             : fifos_want_interrupt();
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
    auto& held = state_.queues[queue].doorbells;
    auto* const vacant = std::ranges::find(held, 0U, &ChainStart::task_count);
    if (has_pending_tasks() && switches_.busy_doorbell != Switches::BusyDoorbell::Held) {
        if (switches_.busy_doorbell == Switches::BusyDoorbell::Wedges)
            hang("the doorbell was rung while the engine was busy");
    } else if (vacant == held.end()) {
        hang(fmt::format("queue {} cannot hold another doorbell", queue));
    } else {
        *vacant = start;
    }
}

/// Guess: queues compete only between jobs, and the lowest priority value wins.
std::optional<uint32_t> TaskManager::arbitrate() const {
    using enum Switches::Arbitration;
    const uint32_t control = tm_word(ANE_TM_ENABLE_REG);
    if (!ane_tm_enable_get(control) || !ane_tm_dispatch_get(control))
        return std::nullopt;

    const auto rank = [&](uint32_t queue) {
        const auto priority = static_cast<int>(state_.queues[queue].registers().priority);
        return switches_.arbitration == HighestFirst ? -priority : priority;
    };
    std::optional<uint32_t> winner;
    for (uint32_t queue = 0; queue < ANE_QUEUE_COUNT; ++queue) {
        if (state_.queues[queue].job && switches_.arbitration != BetweenTasks)
            return queue;
        if (state_.queues[queue].pending_tasks() > 0 && (!winner || rank(queue) < rank(*winner)))
            winner = queue;
    }
    return winner;
}

/// Guess: the job's slot is the valid one with its first task's network ID, in a queue in use.
uint32_t TaskManager::choose_slot(uint32_t queue, uint32_t network_id) const {
    if (!state_.queues[queue].registers().in_use)
        throw Fault(fmt::format("queue {} is not marked in use", queue));
    const uint32_t slots =
        switches_.second_slot == Switches::SecondSlot::Works ? ANE_SLOT_COUNT : 1;
    for (uint32_t index = 0; index < slots; ++index) {
        const ane_slot slot = state_.queues[queue].slot(index);
        if (slot.valid && slot.network_id == network_id)
            return index;
    }
    throw Fault(fmt::format("no valid slot of queue {} has network ID {:#x}", queue, network_id));
}

Step TaskManager::start_job(uint32_t queue) {
    auto& held = state_.queues[queue].doorbells;
    const ChainStart start = held.front();
    const uint32_t network_id = fetch_header(descriptors_, start.address).network_id;
    const uint32_t slot = choose_slot(queue, network_id);

    *std::shift_left(held.begin(), held.end(), 1) = {};
    state_.queues[queue].job = Job{TaskChain(start), slot};
    stored(ANE_TM_COMMITTED_NETWORK_ID_REG) = ane_tm_committed_network_id_set(0, network_id);
    ++jobs_started_[queue][slot];
    return {Step::Kind::JobStarted, queue, slot};
}

/// Guess: L2 does not survive another job's turn, or Apple's programs would need no spill slots.
Outcome TaskManager::execute(uint32_t queue, const ane_header& header, const Bars& bars) {
    const uint32_t task = state_.queues[queue].job->chain.tasks_done();
    if (std::exchange(state_.latest_queue, queue) != queue || task == 0)
        datapath_.enter_job(task);
    return datapath_.execute(header, bars, tensors_);
}

/// Guess: each task reads the BARs afresh, so loading over a running job's slot does harm. Its
/// events follow its last write.
Step TaskManager::run_task(uint32_t queue, uint64_t now_ns) {
    Job& job = *state_.queues[queue].job;
    const uint32_t slot = job.slot;
    const Bars bars = std::to_array(state_.queues[queue].slot(slot).bar);
    if (switches_.slot_loading == Switches::SlotLoading::LosesL2 && has_other_valid_slot(queue))
        datapath_.enter_job(job.chain.tasks_done());
    const ane_header header = job.chain.load_task(datapath_, bars, descriptors_);
    const bool last = job.chain.tasks_left() == 1;

    if (last && switches_.events == Switches::Events::Early && !job.end_reported) {
        job.end_reported = true;
        post_events(header, queue, now_ns);
        return {Step::Kind::TaskRan, queue, slot};
    }

    const Outcome outcome = state_.deranged ? Outcome{} : execute(queue, header, bars);
    job.chain.finish_task(header);
    if (!job.end_reported)
        post_events(header, queue, now_ns);
    if (last)
        state_.queues[queue].job.reset();
    return {last ? Step::Kind::JobEnded : Step::Kind::TaskRan, queue, slot, header.task_id,
            outcome};
}

/// Guess: each FIFO has its mask. What causes the codes other than "finished" is unknown, so they
/// never occur.
void TaskManager::post_events(const ane_header& header, uint32_t queue, uint64_t now_ns) {
    const std::array<uint32_t, ANE_FIFO_COUNT> masks = {header.events, header.debug_events};
    const Event event = {.code = ANE_EVENT_FINISHED,
                         .network_id = header.network_id,
                         .task_id = header.task_id,
                         .queue = queue,
                         .time = timestamp(now_ns)};
    for (uint32_t fifo = 0; fifo < ANE_FIFO_COUNT; ++fifo)
        if (posts(masks[fifo], ANE_EVENT_FINISHED))
            state_.fifos[fifo].post(event, switches_.fifo_depth());
    if (switches_.full_fifo == Switches::Risk::Wedges &&
        std::max(state_.fifos[0].size(), state_.fifos[1].size()) > wedging_depth)
        hang("an event FIFO is full");
    state_.has_interrupted |= fifos_want_interrupt();
}

/// As on silicon, there is no event and the engine never goes idle.
void TaskManager::hang(std::string reason) {
    if (state_.hang.empty())
        state_.hang = std::move(reason);
}

bool TaskManager::has_work() const {
    return power_ == Power::On && state_.hang.empty() && arbitrate();
}

bool TaskManager::is_running() const {
    return has_work() && state_.queues[*arbitrate()].job;
}

Step TaskManager::step(uint64_t now_ns) {
    if (!has_work())
        return {};
    const uint32_t queue = *arbitrate();
    const std::optional<Job>& job = state_.queues[queue].job;
    state_.stalled = false;
    try {
        return job ? run_task(queue, now_ns) : start_job(queue);
    } catch (const TranslationFault&) {
        state_.stalled = true;
        return {Step::Kind::Stalled, queue};
    } catch (const std::exception& error) {
        // Not only Fault: a host that runs out of memory must lose the job and no more.
        hang(fmt::format("task {}: {}", job ? job->chain.tasks_done() : 0, error.what()));
        return {Step::Kind::Hung, queue};
    }
}

} // namespace ane::mock
