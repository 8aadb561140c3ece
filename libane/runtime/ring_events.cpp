// SPDX-License-Identifier: MIT
#include "compiler/support/error.hpp"
#include "libane/runtime/events.hpp"

#include <liburing.h>
#include <poll.h>

namespace ane::runtime {
namespace {

/// Requests between two system calls. Any number may be in flight.
constexpr unsigned ring_entries = 128;
/// Completions that overflow are kept, and a wait has a timeout of its own: Linux 5.11.
constexpr unsigned needed_features = IORING_FEAT_NODROP | IORING_FEAT_EXT_ARG;
/// Marks the token of a read.
constexpr uint64_t read_mark = uint64_t{1} << 63;

/// The requests stay queued, and the next call takes them.
bool will_pass(int result) {
    return result >= 0 || result == -ETIME || result == -EINTR || result == -EAGAIN ||
           result == -EBUSY;
}

[[noreturn]] void fail(int result) {
    throw SystemError("io_uring: {}", std::generic_category().message(-result));
}

class RingEvents final : public Events {
public:
    RingEvents() {
        if (const int result = io_uring_queue_init(ring_entries, &ring_, 0); result < 0)
            fail(result);
        // A seccomp filter may allow a ring to be made, but not to be entered.
        const int result = (ring_.features & needed_features) == needed_features
                               ? io_uring_get_events(&ring_)
                               : -EOPNOTSUPP;
        if (result < 0) {
            io_uring_queue_exit(&ring_);
            fail(result);
        }
    }
    RingEvents(const RingEvents&) = delete;
    RingEvents& operator=(const RingEvents&) = delete;

    /// Closing the ring would leave a read to go on, into memory that is about to be freed.
    ~RingEvents() override {
        while (reads_ > 0 && will_pass(io_uring_submit_and_wait(&ring_, 1)))
            reap([](const Event&) {});
        io_uring_queue_exit(&ring_);
    }

    /// It is submitted by the next wait, in one call with the others.
    void watch(int descriptor, size_t token) override {
        io_uring_sqe* entry = next_entry();
        io_uring_prep_poll_add(entry, descriptor, POLLIN);
        io_uring_sqe_set_data64(entry, token);
    }

    /// It is buffered: a device buffer's pages cannot be pinned for O_DIRECT.
    void read(const Read& request, size_t token) override {
        io_uring_sqe* entry = next_entry();
        io_uring_prep_read(entry, request.file, request.into.data(), request.into.size(),
                           request.offset);
        io_uring_sqe_set_data64(entry, token | read_mark);
        // Otherwise this thread would copy whatever is in the page cache.
        io_uring_sqe_set_flags(entry, IOSQE_ASYNC);
        ++reads_;
        io_uring_submit(&ring_); // If this fails, the next wait tries again.
    }

    void wait(Deadline deadline, std::vector<Event>& events) override {
        const timespec left = time_until(deadline);
        __kernel_timespec timeout = {left.tv_sec, left.tv_nsec};
        io_uring_cqe* first = nullptr;
        const int result = io_uring_submit_and_wait_timeout(&ring_, &first, 1, &timeout, nullptr);
        if (!will_pass(result))
            fail(result);
        reap([&](const Event& event) { events.push_back(event); });
    }

private:
    io_uring_sqe* next_entry() {
        const int result = io_uring_sq_space_left(&ring_) > 0 ? 0 : io_uring_submit(&ring_);
        io_uring_sqe* entry = io_uring_get_sqe(&ring_);
        if (!entry)
            fail(result < 0 ? result : -EBUSY);
        return entry;
    }

    template <typename Take>
    void reap(const Take& take) {
        for (io_uring_cqe* done = nullptr; io_uring_peek_cqe(&ring_, &done) == 0;) {
            take(Event{done->user_data & ~read_mark, done->res});
            reads_ -= (done->user_data & read_mark) != 0;
            io_uring_cqe_seen(&ring_, done);
        }
    }

    io_uring ring_ = {};
    size_t reads_ = 0; ///< In flight.
};

} // namespace

std::unique_ptr<Events> open_ring_events() {
    return std::make_unique<RingEvents>();
}

} // namespace ane::runtime
