// SPDX-License-Identifier: MIT
// evaluate() for nodes that run again and again.
#pragma once

#include "compiler/graph/graph.hpp"

#include <memory_resource>

namespace ane::graph {

/// It keeps its temporaries' memory, so a node that it has seen allocates nothing. The exceptions
/// are large: a temporary of over 4 MiB, the packing of a big product, and starting threads.
class Evaluator {
public:
    /// `result` has the type and shape that the node gives, and is none of the inputs.
    void run(const Node& node, std::span<const Tensor* const> inputs, Tensor& result,
             unsigned threads);

private:
    static constexpr size_t largest_kept_bytes = size_t{4} << 20;

    std::pmr::unsynchronized_pool_resource temporaries_{
        {.largest_required_pool_block = largest_kept_bytes}};
};

} // namespace ane::graph
