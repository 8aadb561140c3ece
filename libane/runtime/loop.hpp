// SPDX-License-Identifier: MIT
// Serves any number of runs and program loads from one thread.
#pragma once

#include "libane/runtime/fence.hpp"
#include "libane/runtime/program_load.hpp"

namespace ane::runtime {

struct Completion {
    void* tag = nullptr;
    std::exception_ptr error;
    std::shared_ptr<const LoadedProgram> program; ///< Of a load that went well.
};

/// One thread at a time may use it.
class Loop {
public:
    /// Uses io_uring unless it cannot, or $ANE_IO_URING is 0.
    Loop();
    explicit Loop(std::unique_ptr<Events> events) : events_(std::move(events)) {}

    /// Empty if it uses io_uring.
    const std::string& why_polled() const { return why_polled_; }
    /// Those that wait() has yet to return.
    size_t pending() const { return requests_.size() - vacant_.size(); }

    /// After this, the next watch() cannot fail.
    void make_room();
    void watch(Fence::Loan fence, void* tag);
    /// Throws if any part of the file but its weights is at fault.
    void load(std::shared_ptr<Device> device, const std::string& path, void* tag);
    /// Nothing if the time ran out, or if nothing is pending. A negative timeout never expires.
    std::optional<Completion> wait(int64_t timeout_ns);

private:
    struct Request {
        void* tag = nullptr;
        Fence::Loan fence;
        std::unique_ptr<ProgramLoad> load;
    };

    size_t admit(Request request);
    void watch_fence(size_t token);
    void collect(Deadline deadline);
    std::optional<Completion> take_arrived();
    /// Each returns whether the request is over, and throws its error.
    bool advance_run(Fence& fence, const Event& event);
    bool advance_load(ProgramLoad& load, const Event& event);

    std::vector<Request> requests_; ///< By token.
    std::vector<size_t> vacant_;
    std::vector<size_t> unwatched_; ///< Runs for whose fences there was no descriptor left.
    std::vector<Event> arrived_;
    size_t taken_ = 0; ///< Of those.
    std::string why_polled_;
    std::unique_ptr<Events> events_; ///< Last, so that it ends its reads before their memory goes.
};

/// Blocks, and uses no ring: closing one interrupts the next system call of its thread.
/// With a null device, the program can only be described.
std::shared_ptr<const LoadedProgram> load_program(std::shared_ptr<Device> device,
                                                  const std::string& path);

} // namespace ane::runtime
