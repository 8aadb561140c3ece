// SPDX-License-Identifier: MIT
// Seeded test data, the same on every host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <random>
#include <vector>

namespace ane::selftest {

using Random = std::mt19937;
/// Gives the element at `index`, counting along rows.
using Values = std::function<float(Random& random, size_t index)>;

/// Multiples of `step` up to `limit` either way, and never 0.
Values multiples(float step, float limit);
/// So coarse that no stage of the engine has to round them, whatever its precision.
Values coarse(float limit = 2);
Values uniform(float low, float high);
Values repeating(std::vector<float> pattern);

} // namespace ane::selftest
