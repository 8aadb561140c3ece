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
    uint64_t cache_mib = 0; ///< 0 is the library's default.
    size_t max_shapes = 8;
    uint64_t max_idle_mib = 256;
    bool host_fallback = true; ///< Else a run fails if the engine cannot take its shapes.
    bool announce = false;     ///< See Log.
    /// The session fails if a node is left to ONNX Runtime.
    bool must_claim_all = false;
};

} // namespace ane::ort
