// SPDX-License-Identifier: MIT
// Tensors as an .anec header describes them: fp16 NCHW, with padded rows and planes.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ane::legacy {

struct Geometry {
    uint64_t batch, channels, height, width;
    uint64_t plane_bytes, row_bytes;

    static Geometry of(const uint64_t nchw[6]) {
        return {nchw[0], nchw[1], nchw[2], nchw[3], nchw[4], nchw[5]};
    }

    /// Whether it has elements, no two of which overlap, and its planes fit in `bytes`.
    bool fits(uint64_t bytes) const;
    /// Where its last element ends.
    uint64_t end() const;
};

/// Both need a geometry that fits `tiled`.
void tile(const Geometry& geometry, const void* dense, void* tiled);
void untile(const Geometry& geometry, const void* tiled, void* dense);

} // namespace ane::legacy
