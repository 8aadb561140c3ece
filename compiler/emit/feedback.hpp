// SPDX-License-Identifier: MIT
// Rounds weights so that the errors of one filter cancel.
#pragma once

#include <span>
#include <vector>

namespace ane::emit {

/// For weights by tap and then by filter. `round(index, wanted)` stores a value near `wanted`, and
/// returns it. Each weight is moved a little against the error that its filter has gathered: inputs
/// have a mean and resemble their neighbours, so errors of one sign would add up. Zero stays zero.
template <typename Round>
void round_with_feedback(std::span<const float> weights, size_t filters, const Round& round) {
    constexpr float feedback = 0.125F; // adds 3% to the error on uncorrelated inputs
    std::vector<float> errors(filters);
    for (size_t first = 0; first < weights.size(); first += filters) {
        for (size_t filter = 0; filter < filters; ++filter) {
            const float weight = weights[first + filter];
            const float share = weight == 0 ? 0 : feedback;
            errors[filter] += weight - round(first + filter, weight + share * errors[filter]);
        }
    }
}

} // namespace ane::emit
