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

/// One for each axis of the kernel, for an operator that has no `auto_pad` or reads it itself.
std::vector<Window> explicit_windows(Conversion& node, const Shape& kernel,
                                     int64_t dilations_since = 0);
/// Throws InputError if `pads` were given, and are not those that `auto_pad` comes to.
void check_pads_agree(const graph::Sweep& given, int64_t before, int64_t after);

/// One for each spatial axis of `input`. `rounds_up` is pooling's ceil_mode.
std::vector<Window> read_windows(Conversion& node, const Shape& input, const Shape& kernel,
                                 int64_t dilations_since = 0, bool rounds_up = false);

/// An attribute with `length` entries of `least` or more, which is also their default.
Integers read_list(Conversion& node, std::string_view name, size_t length, int64_t least,
                   int64_t since = 0);

// convolution.cpp

struct Filter {
    ValueId weights = 0;
    std::optional<ValueId> bias;
    int64_t groups = 1;
};

/// The spatial shape of the weights, checked against the node's `kernel_shape`.
Shape kernel_shape(Conversion& node, ValueId weights);
ValueId convolve(Conversion& node, ValueId x, const Filter& filter,
                 std::span<const Window> windows);

} // namespace ane::importer::operators
