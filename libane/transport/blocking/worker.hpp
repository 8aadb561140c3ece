// SPDX-License-Identifier: MIT
// The thread that blocks in SUBMIT, so that its callers need not.
#pragma once

#include "libane/transport/blocking/job.hpp"
#include "libane/transport/drm/sync_objects.hpp"

namespace ane::transport::blocking {

struct Context {
    ane_history history = {};
    std::optional<std::string> ban; ///< Why one of its jobs hung, once one has.
};

/// Runs jobs in the order of submission. That satisfies every in-sync, since a job can only wait
/// for those that were submitted before it.
class Worker {
public:
    struct Order {
        Job job;
        std::shared_ptr<Context> context;
    };

    /// Takes `file_lock` to end a job, to signal `sync_objects` and to set `diagnosis`.
    Worker(Transport& driver, std::mutex& file_lock, SyncObjects& sync_objects,
           std::string& diagnosis);
    /// Lets the running job finish, and cancels the rest.
    ~Worker();

    /// Needs the file's lock.
    void enqueue(std::list<Order> orders);

private:
    void serve();
    void run(Job& job);

    Transport& driver_;
    std::mutex& file_lock_; ///< Guards `orders_`, `closing_` and the contexts.
    SyncObjects& sync_objects_;
    std::string& diagnosis_;
    std::list<Order> orders_;
    bool closing_ = false;
    std::condition_variable wake_;
    std::optional<Buffer> bootstrap_; ///< The engine starts from a copy of the first task here.
    std::thread thread_;
};

} // namespace ane::transport::blocking
