// SPDX-License-Identifier: MIT
#include "compiler/rewrite/pixels.hpp"

namespace ane::rewrite {

using namespace graph;

ValueId rows_as_pixels(Rewriter& graph, ValueId matrices) {
    const Shape shape = graph.shape(matrices);
    const int64_t pixels = element_count(shape) / shape.back();
    const int64_t width = shape.end()[-2] > 1 ? shape.end()[-2] : pixels;
    return graph.transpose(graph.reshape(matrices, {1, pixels / width, width, shape.back()}),
                           {0, 3, 1, 2});
}

ValueId pixels_as_rows(Rewriter& graph, ValueId image, const Shape& shape) {
    return graph.reshape(graph.transpose(image, {0, 2, 3, 1}), shape);
}

} // namespace ane::rewrite
