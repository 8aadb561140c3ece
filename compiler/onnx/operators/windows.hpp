// SPDX-License-Identifier: MIT
// The attributes that convolution and pooling share.
#pragma once

#include "compiler/onnx/conversion.hpp"

namespace ane::importer::operators {

/// A window along one spatial axis. The default leaves that axis as it is.
struct Window {
    int64_t size = 1;
    graph::Sweep sweep;
    int64_t overhang = 0; ///< As in graph::Pool.

    int64_t reach() const { return (size - 1) * sweep.dilation + 1; }
};

/// The length of each axis after the batch and the channels, of which there must be one.
Shape spatial_shape(const Shape& shape);

/// One for each spatial axis of `input`. `rounds_up` is pooling's ceil_mode.
std::vector<Window> read_windows(Conversion& node, const Shape& input, const Shape& kernel,
                                 int64_t dilations_since = 0, bool rounds_up = false);

} // namespace ane::importer::operators
