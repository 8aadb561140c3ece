// SPDX-License-Identifier: MIT
// Sequences of tokens, for a program whose state grows by one token with each run.
#pragma once

#include "tools/cli/inputs.hpp"

namespace ane::cli {

struct TokenCounts {
    int64_t past = 0; ///< In the state that was given.
    int64_t fed = 1;
};

/// `inputs` are the program's, in its order. Throws InputError if their lengths disagree.
TokenCounts count_tokens(const Program& program, const std::vector<Input>& inputs);

/// Step `index` of axis 1, which stays as length 1.
Array token_at(const Array& sequence, int64_t index);
/// Concatenates along `axis` if that has length 1, and otherwise along a new axis there.
Array join(std::vector<Array> steps, size_t axis);

/// The inputs with the mask and positions that the runtime would make for them.
std::vector<Input> spelled_out(const Program& program, std::vector<Input> inputs);

} // namespace ane::cli
