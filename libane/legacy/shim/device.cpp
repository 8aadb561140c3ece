// SPDX-License-Identifier: MIT
#include "libane/legacy/shim/device.hpp"

#include "libane/transport/file_descriptor.hpp"

#include <cstdio>
#include <set>

namespace ane::shim {
namespace {

/// A request's size and direction may differ from ours.
bool is(unsigned long request, unsigned long known) {
    return _IOC_NR(request) == _IOC_NR(known);
}

/// A refusal of any other call is often only the answer to a probe.
int call_and_explain(transport::Transport& mock, unsigned long request, void* argument) {
    const int result = mock.ioctl(request, argument);
    const bool concerns_a_job = is(request, DRM_IOCTL_ANE_LEGACY_SUBMIT) ||
                                is(request, DRM_IOCTL_ANE_PROGRAM_CREATE) ||
                                is(request, DRM_IOCTL_ANE_JOB_SUBMIT);
    if (result != 0 && concerns_a_job)
        say(result == -ETIMEDOUT ? "the job hung: " : "the job was refused: ", mock.diagnosis());
    else if (result != 0 && is(request, DRM_IOCTL_ANE_LEGACY_BO_INIT))
        say("the buffer was refused: ", mock.diagnosis());
    else if (result == 0 && request == DRM_IOCTL_ANE_JOB_STATUS &&
             static_cast<const drm_ane_job_status*>(argument)->error == -ETIMEDOUT)
        say("the job hung: ", mock.diagnosis());
    return result;
}

} // namespace

void say(std::string_view text, std::string_view more) {
    std::fprintf(stderr, "ane-shim: %.*s%.*s\n", static_cast<int>(text.size()), text.data(),
                 static_cast<int>(more.size()), more.empty() ? "" : more.data());
}

class Device::Call {
public:
    explicit Call(Device& device) : calls_(device.calls_) { ++calls_; }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call() { --calls_; }

private:
    std::atomic<unsigned>& calls_;
};

Device::Device(std::string switches)
    : switches_(std::move(switches)), mock_(transport::open_mock(0, switches_)) {}

int Device::ioctl(unsigned long request, void* argument) {
    const Call call(*this);
    const bool submits = is(request, DRM_IOCTL_ANE_LEGACY_SUBMIT);
    const bool queues = is(request, DRM_IOCTL_ANE_JOB_SUBMIT);
    if (inherited_ && !lost_ && request == DRM_IOCTL_ANE_LEGACY_SUBMIT && argument)
        return submit_in_child(*static_cast<const drm_ane_legacy_submit*>(argument));
    if (lost_ || (inherited_ && (submits || queues)))
        return refuse_in_child();
    if (queues)
        had_queued_jobs_ = true;
    return call_and_explain(*mock_, request, argument);
}

void* Device::map(size_t bytes, uint64_t offset) {
    const Call call(*this);
    if (!lost_)
        return mock_->mmap(bytes, offset);
    errno = -refuse_in_child();
    return nullptr;
}

void Device::note_fork() {
    inherited_ = true;
    lost_ = lost_ || calls_ > 0 || had_queued_jobs_;
    // Destroying it would wait for a thread that is not in this process.
    [[maybe_unused]] const auto* abandoned = childs_engine_.release();
}

int Device::refuse_in_child() const {
    say("this process inherited the device in a state that the mock cannot carry over a fork; open "
        "it again");
    return -ENODEV;
}

/// The inherited mock still keeps the buffers. It lends them to one whose thread is alive.
int Device::submit_in_child(drm_ane_legacy_submit request) {
    const std::lock_guard lock(childs_engine_lock_);
    // The parent's worker threads are gone as well.
    if (!childs_engine_)
        childs_engine_ = transport::open_mock(1, switches_);

    std::set<uint32_t> borrowed;
    const auto lend = [&](uint32_t& handle) {
        drm_prime_handle prime = {.handle = handle, .flags = DRM_CLOEXEC | DRM_RDWR};
        if (handle == 0 || mock_->ioctl(DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime) != 0)
            return handle == 0;
        const transport::FileDescriptor exported(prime.fd, "exporting a buffer");
        if (childs_engine_->ioctl(DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime) != 0)
            return false;
        borrowed.insert(handle = prime.handle);
        return true;
    };
    bool lent = lend(request.btsp_handle);
    for (uint32_t& handle : request.handles)
        lent = lent && lend(handle);

    int result = -EINVAL;
    if (lent)
        result = call_and_explain(*childs_engine_, DRM_IOCTL_ANE_LEGACY_SUBMIT, &request);
    else
        say("the job was refused: a handle is bad, or a mock of an earlier driver was inherited "
            "over a fork and has to be opened again");
    for (const uint32_t handle : borrowed) {
        drm_gem_close close = {.handle = handle};
        childs_engine_->ioctl(DRM_IOCTL_GEM_CLOSE, &close);
    }
    return result;
}

} // namespace ane::shim
