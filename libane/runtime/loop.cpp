// SPDX-License-Identifier: MIT
#include "libane/runtime/loop.hpp"

#include <bit>
#include <cstdlib>

namespace ane::runtime {

Loop::Loop() {
    try {
        if (const char* setting = std::getenv("ANE_IO_URING");
            setting && setting == std::string_view("0"))
            throw SystemError("ANE_IO_URING is 0");
        events_ = open_ring_events();
    } catch (const SystemError& error) {
        why_polled_ = error.what();
        events_ = open_polled_events();
    }
}

void Loop::make_room() {
    if (!vacant_.empty())
        return;
    const size_t room = std::bit_ceil(requests_.size() + 1);
    vacant_.reserve(room);
    unwatched_.reserve(room);
    arrived_.reserve(room);
    requests_.emplace_back();
    vacant_.push_back(requests_.size() - 1);
}

size_t Loop::admit(Request request) {
    make_room();
    const size_t token = vacant_.back();
    vacant_.pop_back();
    requests_[token] = std::move(request);
    return token;
}

void Loop::watch(Fence::Loan fence, void* tag) {
    watch_fence(admit({tag, std::move(fence)}));
}

void Loop::watch_fence(size_t token) {
    try {
        events_->watch(requests_[token].fence->descriptor(), token);
    } catch (const std::exception&) {
        unwatched_.push_back(token); // The run has begun, so it must be reported.
    }
}

void Loop::load(std::shared_ptr<Device> device, const std::string& path, void* tag) {
    arrived_.reserve(std::bit_ceil(arrived_.size() + 1));
    const size_t token =
        admit({tag, nullptr, std::make_unique<ProgramLoad>(std::move(device), path)});
    try {
        if (const std::optional<Read> first = requests_[token].load->next_read())
            return events_->read(*first, token);
    } catch (const std::exception&) {
        // wait() tries again, and reports the error.
    }
    arrived_.push_back({token, -EAGAIN});
}

bool Loop::advance_run(Fence& fence, const Event& event) {
    if (is_interruption(event.result)) {
        watch_fence(event.token);
        return false;
    }
    if (!fence.wait(0)) {
        unwatched_.push_back(event.token);
        return false;
    }
    fence.rethrow();
    return true;
}

bool Loop::advance_load(ProgramLoad& load, const Event& event) {
    load.record(event.result);
    const std::optional<Read> next = load.next_read();
    if (next)
        events_->read(*next, event.token);
    load.digest();
    return !next;
}

std::optional<Completion> Loop::take_arrived() {
    while (taken_ < arrived_.size()) {
        const Event event = arrived_[taken_++];
        Request& request = requests_[event.token];
        Completion completion{request.tag};
        try {
            if (!(request.load ? advance_load(*request.load, event)
                               : advance_run(*request.fence, event)))
                continue;
            if (request.load)
                completion.program = request.load->finish();
        } catch (...) {
            completion.error = std::current_exception();
        }
        request = {};
        vacant_.push_back(event.token);
        return completion;
    }
    arrived_.clear();
    taken_ = 0;
    return std::nullopt;
}

void Loop::collect(Deadline deadline) {
    constexpr int64_t look_interval_ns = 1'000'000;
    if (!unwatched_.empty())
        deadline = std::min(deadline, deadline_after(look_interval_ns));
    events_->wait(deadline, arrived_);
    for (const size_t token : unwatched_)
        arrived_.push_back({token, 0});
    unwatched_.clear();
}

std::optional<Completion> Loop::wait(int64_t timeout_ns) {
    const Deadline deadline = deadline_after(timeout_ns);
    for (bool expired = false;; expired = Deadline::clock::now() >= deadline) {
        if (std::optional<Completion> completion = take_arrived())
            return completion;
        if (expired || pending() == 0)
            return std::nullopt;
        collect(deadline);
    }
}

std::shared_ptr<const LoadedProgram> load_program(std::shared_ptr<Device> device,
                                                  const std::string& path) {
    Loop loop(open_polled_events());
    loop.load(std::move(device), path, nullptr);
    const Completion completion = loop.wait(forever).value();
    if (completion.error)
        std::rethrow_exception(completion.error);
    return completion.program;
}

} // namespace ane::runtime
