// SPDX-License-Identifier: MIT
// The provider's options, and those of the session that bear on it.
#pragma once

#include "libane/onnxruntime/ort.hpp"

#include <ane/compiler.h>

namespace ane::ort {

struct Settings {
    /// Throws Error for an option that is unknown, or has a value that it cannot have.
    explicit Settings(const OrtSessionOptions* session);

    /// It points into these settings.
    ane_compile_options compile_options() const;

    std::string device;
    size_t threads = 0;
    int priority = 0;
    ane_weight_format weights = ANE_WEIGHTS_FP16;
    bool attested_only = false;
    bool rescale = true;
    bool cache = true;
    std::string cache_directory;
    size_t max_shapes = 8;
    /// The session fails if a node is left to ONNX Runtime.
    bool must_claim_all = false;
};

} // namespace ane::ort
