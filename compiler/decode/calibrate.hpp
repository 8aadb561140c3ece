// SPDX-License-Identifier: MIT
// Turns sample sequences of tokens into sample steps, with the caches that lead up to them.
#pragma once

#include "compiler/decode/history.hpp"

namespace ane::decode {

/// The arrays that the caller has given for each input.
using Arrays = std::map<std::string, std::vector<graph::Tensor>>;

/// Every bucket is calibrated on the same steps, so that all get the same scales and weights.
class SampleSteps {
public:
    /// Decodes the samples in pieces that fit `shortest`, and keeps the few steps that together
    /// come closest to every value's peak. Throws InputError if the samples do not suit the inputs.
    SampleSteps(const Decoder& decoder, const graph::Graph& shortest, const Arrays& samples);

    std::vector<Tensors> padded_for(const graph::Graph& graph) const;

private:
    struct Step {
        size_t piece = 0;
        int64_t position = 0;
    };

    std::vector<History> pieces_;
    std::vector<Step> chosen_;
};

} // namespace ane::decode
