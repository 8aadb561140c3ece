// SPDX-License-Identifier: MIT
// evaluate() for nodes that run again and again.
#pragma once

#include "compiler/graph/graph.hpp"
#include "compiler/graph/host/scratch_pool.hpp"

namespace ane::graph {

/// It keeps its temporaries' memory, so a node that it has seen allocates nothing. The exceptions
/// are large: a temporary of over 4 MiB, the packing of a big product, and starting threads.
class Evaluator {
public:
    /// `result` has the type and shape that the node gives, and is none of the inputs.
    void run(const Node& node, std::span<const Tensor* const> inputs, Tensor& result,
             unsigned threads);

private:
    host::ScratchPool temporaries_;
};

} // namespace ane::graph
