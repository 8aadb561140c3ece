// SPDX-License-Identifier: MIT
// A thin client of the uAPI. ANE_DEVICE names the node to test; unset or "mock" tests the mock.
#pragma once

#include "kernel/uapi/drm/ane_accel.h"
#include "libane/transport/transport.hpp"
#include "tests/kernel/sample_tasks.hpp"

#include <cerrno>

namespace ane::transport {
class MockFile;
}

namespace uapi {

/// A handle that no test has been given.
constexpr uint32_t no_handle = 0x7fffffff;

template <typename Object>
uint64_t pointer_to(Object* object) {
    return reinterpret_cast<uintptr_t>(object);
}

template <typename Element>
drm_ane_array array_of(const std::vector<Element>& elements) {
    return {sizeof(Element), static_cast<uint32_t>(elements.size()), pointer_to(elements.data())};
}

struct Buffer {
    uint32_t handle;
    std::span<uint16_t> values; ///< Mapped until the client goes.

    /// Writes distinct fp16 values, which a copy leaves as they are.
    void fill(uint16_t seed = 0) const;
    bool starts_like(const Buffer& other) const;
};

struct Job {
    uint32_t program = 0;
    std::vector<drm_ane_binding> bindings;
    std::vector<drm_ane_sync> in;
    std::vector<drm_ane_sync> out;

    drm_ane_job args() const;
};

/// Binds the first row of each buffer, as the sample tasks need.
Job copy_job(uint32_t program, const Buffer& from, const Buffer& to);
drm_ane_program_create program_args(const sample::TaskStream& stream);
bool testing_the_mock();

/// One open file. A call that returns no errno asserts success.
class Client {
public:
    /// A node ignores the switches.
    explicit Client(std::string_view mock_switches);
    Client() : Client("") {}
    ~Client();

    template <typename Args>
    int call(unsigned long request, Args&& args) {
        return device->ioctl(request, &args);
    }

    drm_ane_device_info info();
    Buffer buffer(uint64_t bytes = 1);
    Buffer map(uint32_t handle, size_t bytes);
    uint32_t context(int32_t priority = DRM_ANE_PRIORITY_NORMAL);
    uint32_t program(const std::vector<sample::Descriptor>& tasks = {sample::copy_task()});
    /// Stands in for the gate on a node: what is submitted just after it is usually still queued.
    /// No assertion may depend on that.
    uint32_t slow_program();
    uint32_t sync_object(uint32_t flags = 0);

    int try_submit(uint32_t context, const std::vector<drm_ane_job>& jobs);
    /// Returns the first job's number.
    uint64_t submit(uint32_t context, const std::vector<Job>& jobs);
    /// Submits and waits. Returns each job's error.
    std::vector<int> run(uint32_t context, std::vector<Job> jobs);
    drm_ane_job_status status(uint32_t context, uint64_t job);
    int wait(uint32_t sync_object, uint64_t point = 0, uint32_t flags = 0,
             int64_t deadline = INT64_MAX);
    int export_sync_file(uint32_t sync_object);

    /// Null on a node, whose hardware can only be watched from outside.
    ane::transport::MockFile* mock_file() const;
    /// The gate: the mock's engine stands still after this many more jobs. A node's runs on.
    void allow_jobs(uint64_t count);
    void hold_engine() { allow_jobs(0); }
    void release_engine() { allow_jobs(UINT64_MAX); }
    /// Checks that the gate is holding back a fence, and so does nothing on a node.
    void assert_held(uint32_t sync_object, uint64_t point = 0);

    std::unique_ptr<ane::transport::Transport> device;

private:
    std::vector<std::span<uint16_t>> mappings_;
};

/// A client with what one copy needs.
struct Copier : Client {
    Copier() { from.fill(); }

    Buffer from = buffer();
    Buffer to = buffer();
    uint32_t queue = context();
    Job job = copy_job(program(), from, to);
};

using Errors = std::vector<int>;

} // namespace uapi
