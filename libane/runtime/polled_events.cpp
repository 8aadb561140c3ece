// SPDX-License-Identifier: MIT
#include "compiler/support/error.hpp"
#include "libane/runtime/events.hpp"

#include <poll.h>
#include <unistd.h>

#include <deque>

namespace ane::runtime {
namespace {

class PolledEvents final : public Events {
public:
    void watch(int descriptor, size_t token) override {
        tokens_.resize(watched_.size() + 1);
        tokens_.back() = token;
        watched_.push_back({descriptor, POLLIN, 0});
    }

    void read(const Read& request, size_t token) override { reads_.emplace_back(request, token); }

    /// Makes one read at most, so that runs are not kept waiting for a whole file.
    void wait(Deadline deadline, std::vector<Event>& events) override {
        if (!reads_.empty()) {
            const auto& [request, token] = reads_.front();
            const ssize_t count = ::pread(request.file, request.into.data(), request.into.size(),
                                          static_cast<off_t>(request.offset));
            events.push_back({token, count < 0 ? -errno : count});
            reads_.pop_front();
            deadline = {};
        }
        const timespec timeout = time_until(deadline);
        if (::ppoll(watched_.data(), watched_.size(), &timeout, nullptr) >= 0)
            collect(events);
        else if (errno != EINTR)
            throw SystemError("cannot wait: {}", std::generic_category().message(errno));
    }

private:
    void collect(std::vector<Event>& events) {
        size_t kept = 0;
        for (size_t i = 0; i < watched_.size(); ++i) {
            if (watched_[i].revents != 0) {
                events.push_back({tokens_[i], watched_[i].revents & POLLIN ? 0 : -EBADF});
            } else {
                watched_[kept] = watched_[i];
                tokens_[kept++] = tokens_[i];
            }
        }
        watched_.resize(kept);
        tokens_.resize(kept);
    }

    std::vector<pollfd> watched_;
    std::vector<size_t> tokens_; ///< At least one for each of those.
    std::deque<std::pair<Read, size_t>> reads_;
};

} // namespace

std::unique_ptr<Events> open_polled_events() {
    return std::make_unique<PolledEvents>();
}

} // namespace ane::runtime
