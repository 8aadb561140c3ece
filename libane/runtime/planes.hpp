// SPDX-License-Identifier: MIT
// The vector loops that turn a picture's pixels into the engine's planes of fp16.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ane::runtime {

/// A run of pixels, and where each of their channels goes.
struct PixelRun {
    const std::byte* from; ///< Packed, with a pixel's channels together.
    size_t pixels;
    size_t channels; ///< 1, 3 or 4.
    std::byte* to;   ///< The first channel's values.
    int64_t channel_stride;
};

/// From uint8.
void spread_bytes(const PixelRun& run);
// These need `from` to be aligned for its type.
void spread_halves(const PixelRun& run);
void spread_floats(const PixelRun& run);

} // namespace ane::runtime
