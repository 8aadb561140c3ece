// SPDX-License-Identifier: MIT
// The end of a run. An instance reuses a fence once nobody else holds it.
#pragma once

#include "compiler/support/file_descriptor.hpp"
#include "libane/runtime/deadline.hpp"
#include "libane/runtime/objects.hpp"

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>

namespace ane::runtime {

class Fence : public std::enable_shared_from_this<Fence> {
public:
    struct GiveBack {
        void operator()(Fence* fence) const;
    };
    /// Keeps the fence alive and out of reuse. It is a bare pointer, so a C handle can be one.
    using Loan = std::unique_ptr<Fence, GiveBack>;

    virtual ~Fence() = default;

    /// Whether the run ended in time, well or not. A negative timeout never expires.
    virtual bool wait(int64_t timeout_ns) = 0;
    /// Readable once the run has ended. It stays the fence's.
    virtual int descriptor() = 0;
    /// Throws the error of a run that wait() has seen to end.
    void rethrow() const;
    bool has_failed() const;

    /// There is one loan at a time.
    Loan lend();
    /// If not, all that the last borrower did has happened before, on whichever thread.
    bool is_lent() const { return lent_.load(std::memory_order_acquire); }

protected:
    mutable std::mutex mutex_; ///< Guards the outcome and the descriptor, in subclasses too.
    bool ended_ = false;
    std::exception_ptr error_;
    FileDescriptor descriptor_;

private:
    std::shared_ptr<Fence> self_; ///< Set while it is lent.
    std::atomic<bool> lent_ = false;
};

/// Signalled by the driver, when the last job of a submission ends.
class JobFence final : public Fence {
public:
    explicit JobFence(const std::shared_ptr<Device>& device);

    uint32_t sync_object() const { return sync_object_.handle(); }
    /// After submitting the jobs, with sync_object() as the out-sync of the last.
    void follow(std::shared_ptr<const DriverObject> context, uint64_t first_job, size_t count);

    bool wait(int64_t timeout_ns) override;
    int descriptor() override;

private:
    std::exception_ptr outcome() const;

    std::shared_ptr<const DriverObject> context_; ///< The jobs', which knows their outcome.
    DriverObject sync_object_;
    uint64_t first_job_ = 0;
    size_t job_count_ = 0;
};

/// Signalled by the thread that takes a run through its segments.
class HostFence final : public Fence {
public:
    HostFence();

    void reset();
    void signal(std::exception_ptr error);

    bool wait(int64_t timeout_ns) override;
    int descriptor() override { return descriptor_.get(); }

private:
    std::condition_variable signalled_;
};

} // namespace ane::runtime
