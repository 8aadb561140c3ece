// SPDX-License-Identifier: MIT
// Presents matrices as images, for convolutions to work on.
#pragma once

#include "compiler/rewrite/rewriter.hpp"

namespace ane::rewrite {

/// The rows of a tensor of matrices become the pixels of an image, and its columns the channels.
ValueId rows_as_pixels(Rewriter& graph, ValueId matrices);
ValueId pixels_as_rows(Rewriter& graph, ValueId image, const graph::Shape& shape);

} // namespace ane::rewrite
