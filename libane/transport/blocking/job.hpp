// SPDX-License-Identifier: MIT
// A job of our uAPI, restated as one blocking SUBMIT.
#pragma once

#include "libane/transport/blocking/buffer.hpp"
#include "libane/transport/blocking/chain.hpp"

#include <optional>
#include <thread>

namespace ane::transport::blocking {

using Offsets = std::array<uint32_t, ANE_BAR_COUNT>;

/// A chain's place in the headroom of a buffer.
struct Seat {
    std::shared_ptr<Buffer> buffer;
    uint32_t position = 0;
    std::optional<Offsets> written; ///< What the copy there is shifted by, once there is one.
};

struct Program {
    explicit Program(const drm_ane_program_create& args) : chain(args) {}

    const Chain chain;
    const std::thread::id creator = std::this_thread::get_id();
    /// In front of its weights. It is given once, under the file's lock.
    std::optional<Seat> home;
    /// In a buffer of its own, for jobs that bind something else to BAR 1. That is copied in for
    /// each of them. Only the thread that runs jobs touches it.
    std::optional<Seat> spare;
};

class Job {
public:
    explicit Job(std::shared_ptr<Program> program);

    // These make our driver's checks, and throw Refusal. They need the file's lock.
    void bind(const drm_ane_binding& binding, std::shared_ptr<Buffer> buffer);
    void check_bound() const;

    /// Blocks until it has run. One job of a file may run at a time. Throws Refusal.
    void run(Transport& driver, const Buffer& bootstrap);

private:
    Seat& spare_seat(Transport& driver);
    void write_tasks(Seat& seat, const Buffer& bootstrap) const;
    void submit(Transport& driver, const Seat& seat, const Buffer& bootstrap) const;

    std::shared_ptr<Program> program_;
    ane_job checked_ = {};
    std::array<std::shared_ptr<Buffer>, ANE_BAR_COUNT> buffers_;
    Offsets offsets_ = {};           ///< From the start of the driver's buffer. BAR 1 has none.
    std::span<std::byte> constants_; ///< What the program reaches through BAR 1.
    bool at_home_ = false;
};

} // namespace ane::transport::blocking
