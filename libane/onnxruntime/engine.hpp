// SPDX-License-Identifier: MIT
#pragma once

#include "libane/onnxruntime/log.hpp"
#include "libane/onnxruntime/settings.hpp"

#include <unistd.h>

namespace ane::ort {

/// What the subgraphs of one session share.
struct Engine {
    Engine(const OrtSessionOptions* session, const OrtLogger* logger)
        : settings(session), log(logger, settings.announce),
          device(settings.device, settings.threads) {}

    /// In a child, the device is still the parent's, and the threads to wait for are gone.
    bool is_forked() const { return process != ::getpid(); }

    pid_t process = ::getpid();
    Settings settings;
    Log log;
    Device device;
};

} // namespace ane::ort
