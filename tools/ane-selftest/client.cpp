// SPDX-License-Identifier: MIT
#include "tools/ane-selftest/client.hpp"

#include "compiler/support/error.hpp"
#include "kernel/uapi/drm/ane_accel.h"

#include <chrono>
#include <cstring>

namespace ane::selftest {
namespace {

/// Longer than the driver lets any job run.
constexpr std::chrono::seconds patience(90);

size_t room_for(const std::vector<Half>& image) {
    return round_up(image.size() * element_bytes, ANE_PAGE_BYTES);
}

size_t room_for(const Trial& trial) {
    size_t bytes = 0;
    for (const auto& [bar, image] : trial.memory)
        bytes += room_for(image);
    return bytes;
}

template <typename Element>
drm_ane_array array_of(const Element* elements, size_t count) {
    return {sizeof(Element), static_cast<uint32_t>(count), reinterpret_cast<uintptr_t>(elements)};
}

} // namespace

Job::Job(const DevicePointer& device, const Trial& trial)
    : trial_(trial), memory_(device, room_for(trial)),
      program_(runtime::create_program(device, target::encode(trial.tasks))),
      done_(runtime::create_sync_object(device)) {
    size_t offset = 0;
    for (const auto& [bar, image] : trial.memory) {
        std::memcpy(memory_.data() + offset, image.data(), image.size() * element_bytes);
        offsets_[bar] = offset;
        offset += room_for(image);
    }
}

int Job::status(uint64_t number, uint32_t& state) const {
    drm_ane_job_status status = {.context = context_, .job = number};
    done_.device()->call(DRM_IOCTL_ANE_JOB_STATUS, &status, "read a job's status");
    state = status.state;
    return status.error;
}

bool Job::is_pending(uint64_t back) const {
    uint32_t state = 0;
    status(number_ - back, state);
    return state == DRM_ANE_JOB_PENDING;
}

Result Job::finish(uint64_t runs) const {
    const runtime::Device& device = *done_.device();
    const uint32_t handle = done_.handle();
    const std::chrono::nanoseconds deadline =
        std::chrono::steady_clock::now().time_since_epoch() + patience;
    drm_syncobj_wait wait = {.handles = reinterpret_cast<uintptr_t>(&handle),
                             .timeout_nsec = deadline.count(),
                             .count_handles = 1};
    device.call(DRM_IOCTL_SYNCOBJ_WAIT, &wait, "wait for a job");

    Result result;
    for (const Tensor& tensor : trial_.judged) {
        const std::byte* base = memory_.data() + offsets_.at(tensor.bar);
        const Shape& shape = tensor.shape;
        const size_t start = result.values.size();
        result.values.resize(start + shape.size());
        // The last row is the likeliest to be late.
        for (size_t end = shape.size(); end > 0; end -= shape.columns)
            std::memcpy(&result.values[start + end - shape.columns],
                        base + tensor.dram->offset(shape.position(end - shape.columns)),
                        shape.columns * element_bytes);
    }
    uint32_t state = 0;
    for (uint64_t number = number_ + 1 - runs; number <= number_; ++number)
        if (const int error = status(number, state))
            return {error, device.transport().diagnosis()};
    return result;
}

void Context::submit(const std::vector<Job*>& jobs, const Job* after) const {
    struct Arguments {
        std::vector<drm_ane_binding> bindings;
        drm_ane_sync done;
    };
    const drm_ane_sync gate = {.handle = after ? after->done_.handle() : 0};
    std::deque<Arguments> kept;
    std::vector<drm_ane_job> entries;
    for (const Job* job : jobs) {
        auto& [bindings, done] = kept.emplace_back();
        done.handle = job->done_.handle();
        for (const auto& [bar, offset] : job->offsets_)
            bindings.push_back({bar, job->memory_.object().handle(), offset,
                                room_for(job->trial_.memory.at(bar))});
        entries.push_back({.program = job->program_.handle(),
                           .bindings = array_of(bindings.data(), bindings.size()),
                           .in_syncs = array_of(&gate, after ? 1 : 0),
                           .out_syncs = array_of(&done, 1)});
    }
    drm_ane_job_submit submit = {.context = object_.handle(),
                                 .jobs = array_of(entries.data(), entries.size())};
    object_.device()->call(DRM_IOCTL_ANE_JOB_SUBMIT, &submit, "submit a job");
    for (Job* job : jobs) {
        job->context_ = submit.context;
        job->number_ = submit.first_job++;
    }
}

Result Client::run(const Trial& trial) {
    Job job(device_, trial);
    if (!context_)
        context_.emplace(device_);
    context_->submit({&job});
    Result result = job.finish();
    // A hang bans the context.
    if (result.error != 0)
        context_.reset();
    return result;
}

} // namespace ane::selftest
