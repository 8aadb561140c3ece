// SPDX-License-Identifier: MIT
// Runs trials through the uAPI.
#pragma once

#include "libane/runtime/objects.hpp"
#include "tools/ane-selftest/trial/trial.hpp"

namespace ane::selftest {

using DevicePointer = std::shared_ptr<runtime::Device>;

struct Result {
    int error = 0;            ///< The job's negative errno.
    std::string diagnosis;    ///< Of that error, if the device gives one.
    std::vector<Half> values; ///< Of the judged tensors, one after another.
};

/// A trial in a device's memory. The trial must outlive it.
class Job {
public:
    Job(const DevicePointer& device, const Trial& trial);

    /// Reads the outputs as soon as the latest submission has ended. The error is the first among
    /// the latest `runs`, since a hang cancels those after it.
    Result finish(uint64_t runs = 1) const;
    /// Whether the job `back` places before this one in its context has yet to end.
    bool is_pending(uint64_t back) const;

private:
    friend class Context;
    int status(uint64_t number, uint32_t& state) const;

    const Trial& trial_;
    runtime::Buffer memory_;
    runtime::DriverObject program_;
    runtime::DriverObject done_;
    std::map<uint32_t, size_t> offsets_; ///< Of each BAR in `memory_`.
    uint32_t context_ = 0;
    uint64_t number_ = 0;
};

class Context {
public:
    explicit Context(const DevicePointer& device, int priority = 0)
        : object_(runtime::create_context(device, priority)) {}

    /// In one call. They wait for `after`, if it is given.
    void submit(const std::vector<Job*>& jobs, const Job* after = nullptr) const;

private:
    runtime::DriverObject object_;
};

/// An open device that runs one trial at a time, and outlives their hangs.
class Client {
public:
    explicit Client(DevicePointer device) : device_(std::move(device)) {}

    Result run(const Trial& trial);
    const DevicePointer& device() const { return device_; }

private:
    DevicePointer device_;
    std::optional<Context> context_;
};

} // namespace ane::selftest
