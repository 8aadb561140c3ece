// SPDX-License-Identifier: MIT
// A device as its driver presents it. Every driver has the three blocking ioctls, so nothing here
// needs the runtime's emulation of ours.
#pragma once

#include "libane/legacy/include/ane.h"
#include "libane/transport/file_descriptor.hpp"
#include "libane/transport/transport.hpp"

#include <optional>

namespace ane::legacy {

/// A failure with the errno that the caller is given.
class Failure : public std::runtime_error {
public:
    Failure(int error, const std::string& message) : std::runtime_error(message), error_(error) {}

    int error() const { return error_; }

private:
    int error_;
};

/// Prints a line on stderr.
void say(const char* subject, const char* text) noexcept;

/// Every call throws Failure.
class Engine {
public:
    /// Opens the device that $ANE_DEVICE names, or else this one of the machine's engines.
    explicit Engine(int index);
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;
    ~Engine();

    /// -1 for a mock.
    int descriptor() const { return node_ ? node_->get() : -1; }
    int driver_version() const;

    /// A mapped buffer of zeros, which lasts as long as the engine.
    ane_bo allocate(uint64_t bytes);
    /// Runs the tasks on these buffers, and waits.
    void submit(const anec& header, const ane_bo (&channels)[TILE_COUNT],
                const ane_bo& bootstrap) const;

private:
    /// A child of fork() has none of the mock's threads, and would wait for them for ever.
    bool is_an_inherited_mock() const { return mock_ && opener_ != ::getpid(); }
    /// Returns 0 or a positive errno.
    int try_call(unsigned long request, void* argument) const;
    [[noreturn]] void fail(int error, const std::string& action) const;

    std::string name_;
    pid_t opener_ = ::getpid();
    std::optional<transport::FileDescriptor> node_;
    std::unique_ptr<transport::Transport> mock_;
    std::vector<ane_bo> buffers_;
};

} // namespace ane::legacy
