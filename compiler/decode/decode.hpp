// SPDX-License-Identifier: MIT
// Compiles a language model whose state grows: an entry point for each of a few lengths.
#pragma once

#include "compiler/decode/calibrate.hpp"

namespace ane::decode {

/// In tokens. Zero and empty ask for the defaults.
struct Lengths {
    int64_t context = 0;
    std::vector<int64_t> buckets;
};

/// For `options.states` of which states_grow() holds. Throws InputError for a refused model.
program::Program compile(const importer::Model& model, const importer::Options& given,
                         compiler::Options options, const Lengths& lengths, const Arrays& samples);

} // namespace ane::decode
