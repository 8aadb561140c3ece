// SPDX-License-Identifier: MIT
#include "libane/transport/blocking/worker.hpp"

#include "libane/transport/drm/call.hpp"

namespace ane::transport::blocking {

Worker::Worker(Transport& driver, std::mutex& file_lock, SyncObjects& sync_objects,
               std::string& diagnosis)
    : driver_(driver), file_lock_(file_lock), sync_objects_(sync_objects), diagnosis_(diagnosis),
      thread_(&Worker::serve, this) {}

Worker::~Worker() {
    {
        const std::lock_guard lock(file_lock_);
        closing_ = true;
    }
    wake_.notify_one();
    thread_.join();
}

void Worker::enqueue(std::list<Order> orders) {
    orders_.splice(orders_.end(), orders);
    wake_.notify_one();
}

void Worker::run(Job& job) {
    if (!bootstrap_)
        bootstrap_.emplace(driver_, ANE_PAGE_BYTES, 0);
    job.run(driver_, *bootstrap_);
}

void Worker::serve() {
    std::unique_lock lock(file_lock_);
    for (;;) {
        wake_.wait(lock, [this] { return closing_ || !orders_.empty(); });
        if (orders_.empty())
            return;
        std::list<Order> current;
        current.splice(current.end(), orders_, orders_.begin());
        const std::shared_ptr<Context> context = current.front().context;
        const bool cancelled = closing_ || context->ban;
        lock.unlock();

        std::string reason;
        const int error =
            cancelled ? ECANCELED : errno_of([&] { run(current.front().job); }, reason);
        current.clear(); // It may free buffers, and that can block.

        lock.lock();
        if (error != 0 && !cancelled)
            diagnosis_ = std::move(reason);
        if (error == ETIMEDOUT)
            context->ban = diagnosis_;
        ane_history_end_job(&context->history, -error);
        sync_objects_.notify();
    }
}

} // namespace ane::transport::blocking
