// SPDX-License-Identifier: MIT
// A product by cached keys needs them transposed. That stays on the chip only while they fit in L2.
#pragma once

#include "compiler/rewrite/rewriter.hpp"

#include <set>

namespace ane::lower {

/// Splits each product by a long transposed value of `cached` into products by runs of its tokens.
void split_cached_products(graph::Graph& graph, const std::set<graph::ValueId>& cached,
                           const rewrite::NodeFilter& on_engine);

} // namespace ane::lower
