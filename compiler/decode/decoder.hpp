// SPDX-License-Identifier: MIT
// The part that each input of a language model plays, and its shape at each length.
#pragma once

#include "compiler/compile.hpp"
#include "compiler/onnx/model.hpp"

namespace ane::decode {

struct Decoder {
    /// Throws InputError unless every state can grow, and there is a mask.
    Decoder(const importer::Model& model, importer::Options given,
            std::vector<compiler::StatePair> pairs);

    /// The model for one token after `length` - 1 others. Throws InputError unless each state's
    /// output then has `length`.
    graph::Graph import(int64_t length) const;
    bool is_state(const std::string& input) const;
    bool is_per_token(const std::string& input) const;

    const importer::Model& model;
    importer::Options options;
    std::vector<compiler::StatePair> states; ///< With their growth axes.
    std::string mask;
    std::string positions; ///< Empty if the model takes none.
    std::vector<std::string> per_token;
    int64_t batch = 1;
    /// The length that a shape given for the mask or a state implies; 0 if none was.
    int64_t shaped_length = 0;

private:
    void refuse_open_lengths(std::vector<importer::DeclaredInput> inputs) const;
};

/// Whether the pairs are meant to grow: they have a dynamic length, and the model as it is given
/// does not keep their shapes.
bool states_grow(const importer::Model& model, const importer::Options& given,
                 std::span<const compiler::StatePair> states);

const graph::Value& port_named(const graph::Graph& graph, std::span<const graph::Port> ports,
                               const std::string& name);

} // namespace ane::decode
