// SPDX-License-Identifier: MIT
// Decoding on the host in fp32, with the cache padded as the runtime pads it.
#pragma once

#include "compiler/decode/decoder.hpp"

namespace ane::decode {

using Tensors = std::map<std::string, graph::Tensor>;

/// The tokens so far, and what they have left in the cache.
class History {
public:
    explicit History(const Decoder& decoder) : decoder_(&decoder) {}

    /// Runs one more token through a graph of any length that has room for it. `token` has each
    /// input but the states, the mask and the positions. Returns the outputs, with only the new
    /// step of each state. `peaks`, if given, gets the largest finite magnitude of each node.
    Tensors feed(const graph::Graph& graph, Tensors token, std::vector<float>* peaks = nullptr);
    /// All the inputs with which a graph would take the token at `position` again.
    Tensors inputs_at(const graph::Graph& graph, int64_t position) const;

private:
    const Decoder* decoder_;
    std::vector<Tensors> tokens_;
    std::vector<Tensors> rows_; ///< By the name of the state's input.
};

/// The inputs that `History::feed` must be given.
std::vector<graph::Port> token_inputs(const Decoder& decoder, const graph::Graph& graph);

} // namespace ane::decode
