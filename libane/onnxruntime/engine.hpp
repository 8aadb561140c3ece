// SPDX-License-Identifier: MIT
#pragma once

#include "libane/onnxruntime/settings.hpp"

namespace ane::ort {

/// What the subgraphs of one session share.
struct Engine {
    Engine(const OrtSessionOptions* session, const OrtLogger* logger)
        : settings(session), log(logger), device(settings.device, settings.threads) {}

    Settings settings;
    Log log;
    Device device;
};

} // namespace ane::ort
