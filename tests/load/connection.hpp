// SPDX-License-Identifier: MIT
// An open file whose calls must succeed. One that fails for want of memory is made again.
#pragma once

#include "kernel/uapi/drm/ane_accel.h"
#include "libane/transport/file_descriptor.hpp"
#include "libane/transport/transport.hpp"
#include "tests/kernel/sample_tasks.hpp"

#include <chrono>

namespace load {

/// One page, mapped.
struct Page {
    uint32_t handle = 0;
    std::span<uint16_t> values;
};

/// Every call throws std::runtime_error if it fails.
class Connection {
public:
    /// Counts in `retried` the calls that it repeats.
    Connection(std::unique_ptr<ane::transport::Transport> file, uint64_t& retried)
        : file_(std::move(file)), retried_(retried) {}

    drm_ane_device_info describe();
    Page create_page();
    void close_buffer(uint32_t handle);
    void unmap(const Page& page);
    uint32_t create_context(int32_t priority);
    void destroy_context(uint32_t handle);
    uint32_t create_program(const sample::TaskStream& stream);
    void destroy_program(uint32_t handle);
    uint32_t create_sync_object();

    /// Returns the first job's number.
    uint64_t submit(uint32_t context, std::span<const drm_ane_job> jobs);
    drm_ane_job_status status(uint32_t context, uint64_t job);
    void wait_for_all(std::span<const uint32_t> sync_objects, std::chrono::seconds patience);
    ane::transport::FileDescriptor export_sync_file(uint32_t sync_object);

private:
    template <typename Args>
    Args call(const char* what, unsigned long request, const Args& args);
    bool may_retry(int error, uint32_t attempt);

    std::unique_ptr<ane::transport::Transport> file_;
    uint64_t& retried_;
};

template <typename Element>
drm_ane_array array_of(const Element* elements, size_t count) {
    return {sizeof(Element), static_cast<uint32_t>(count), reinterpret_cast<uintptr_t>(elements)};
}

void wait_for(const ane::transport::FileDescriptor& sync_file, std::chrono::seconds patience);

} // namespace load
