// SPDX-License-Identifier: MIT
// Makes sure that masked padding before the first token leaves a model's results as they are.
#pragma once

#include "compiler/decode/history.hpp"

namespace ane::decode {

class PaddingCheck {
public:
    /// Decodes a few tokens on the host, the last with no padding at all.
    explicit PaddingCheck(const Decoder& decoder);

    /// Throws InputError if a graph of another length gives that token other results.
    void verify(const graph::Graph& padded) const;

private:
    History before_last_;
    Tensors last_;
    Tensors expected_;
};

} // namespace ane::decode
