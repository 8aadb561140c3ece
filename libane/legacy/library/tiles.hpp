// SPDX-License-Identifier: MIT
// Tensors as an .anec header describes them: fp16 NCHW, with padded rows and planes.
#pragma once

#include "compiler/program/anec_file.hpp"

namespace ane::legacy {

using Geometry = program::AnecGeometry;

/// Both need a geometry that fits `tiled`.
void tile(const Geometry& geometry, const void* dense, void* tiled);
void untile(const Geometry& geometry, const void* tiled, void* dense);

} // namespace ane::legacy
