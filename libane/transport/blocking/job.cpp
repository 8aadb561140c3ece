// SPDX-License-Identifier: MIT
#include "libane/transport/blocking/job.hpp"

#include "libane/transport/drm/refusal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

namespace ane::transport::blocking {
namespace {

/// In the terms of DRM_IOCTL_ANE_JOB_STATUS.
Refusal failure(int error, const std::string& diagnosis) {
    if (error == ECANCELED)
        return {ENODEV, "the driver has taken the engine out of service"};
    if (!diagnosis.empty())
        return {error, diagnosis};
    if (error == ETIMEDOUT)
        return {error, "this driver waits one second for a job; see the kernel's log"};
    return {error, std::generic_category().message(error) + "; see the kernel's log"};
}

} // namespace

Job::Job(std::shared_ptr<Program> program) : program_(std::move(program)) {
    ane_job_init(&checked_, &program_->chain.facts(), 0, 0);
}

void Job::bind(const drm_ane_binding& binding, std::shared_ptr<Buffer> buffer) {
    const Chain& chain = program_->chain;
    require(ane_job_bind, &checked_, &binding, buffer->headroom_bytes(), buffer->contents().size());
    const uint32_t bar = binding.bar;
    if (bar == ANE_BAR_CONSTANTS) {
        constants_ = buffer->contents().subspan(binding.offset, chain.facts().extent[bar]);
        at_home_ = program_->home && program_->home->buffer == buffer && binding.offset == 0;
    } else {
        offsets_[bar] = checked_.bars[bar];
    }
    if (offsets_[bar] != 0 && !chain.can_shift(bar))
        throw Refusal(EINVAL, fmt::format("with an earlier driver, BAR {} of this program must be "
                                          "bound at the start of a buffer",
                                          bar));
    buffers_[bar] = std::move(buffer);
}

void Job::check_bound() const {
    require(ane_job_check_bound, &checked_);
}

void Job::run(Transport& driver, const Buffer& bootstrap) {
    Seat& seat = at_home_ ? program_->home.value() : spare_seat(driver);
    const std::span<std::byte> copy = seat.buffer->contents().first(constants_.size());
    if (!at_home_)
        std::ranges::copy(constants_, copy.begin());
    offsets_[ANE_BAR_TASKS] = seat.position;
    write_tasks(seat, bootstrap);
    submit(driver, seat, bootstrap);
    if (!at_home_ && std::bitset<ANE_BAR_COUNT>(checked_.program->written_bars)[ANE_BAR_CONSTANTS])
        std::ranges::copy(copy, constants_.begin());
}

Seat& Job::spare_seat(Transport& driver) {
    const Chain& chain = program_->chain;
    if (!program_->spare)
        program_->spare = {std::make_shared<Buffer>(
            driver, std::max<uint64_t>(chain.room(), chain.least_tsk_size()),
            std::max(chain.facts().extent[ANE_BAR_CONSTANTS], 1U))};
    return *program_->spare;
}

/// Of a chain that has run from this seat before, only the addresses that have moved are written.
void Job::write_tasks(Seat& seat, const Buffer& bootstrap) const {
    const Chain& chain = program_->chain;
    const std::span<const uint32_t> words = chain.words();
    const std::span<uint32_t> tasks =
        seat.buffer->headroom().subspan(seat.position / sizeof(uint32_t), words.size());
    if (!seat.written)
        std::ranges::copy(words, tasks.begin());
    const Offsets written = seat.written.value_or(Offsets{});

    const std::span<uint32_t> first = bootstrap.headroom().first(chain.facts().first_task_words);
    std::ranges::copy(words.first(first.size()), first.begin());
    for (uint32_t bar = 0; bar < ANE_BAR_COUNT; ++bar) {
        if (offsets_[bar] != written[bar])
            chain.shift(tasks, bar, offsets_[bar]);
        if (offsets_[bar] != 0)
            chain.shift(first, bar, offsets_[bar]);
    }
    seat.written = offsets_;
}

void Job::submit(Transport& driver, const Seat& seat, const Buffer& bootstrap) const {
    const ane_program& facts = program_->chain.facts();
    drm_ane_legacy_submit args = {
        .tsk_size = seat.buffer->headroom_bytes(),
        .td_count = facts.task_count,
        .td_size = facts.first_task_words * uint32_t{sizeof(uint32_t)},
        .btsp_handle = bootstrap.handle(),
    };
    args.handles[ANE_BAR_TASKS] = seat.buffer->handle();
    for (uint32_t bar = ANE_BAR_CONSTANTS + 1; bar < ANE_BAR_COUNT; ++bar)
        args.handles[bar] = buffers_[bar] ? buffers_[bar]->handle() : 0;
    if (const int error = driver.ioctl(DRM_IOCTL_ANE_LEGACY_SUBMIT, &args))
        throw failure(-error, driver.diagnosis());
}

} // namespace ane::transport::blocking
