// SPDX-License-Identifier: MIT
// Visits every state that a scenario can reach.
#pragma once

#include "tests/kernel/exploration/world.hpp"

namespace exploration {

struct Findings {
    size_t states = 0, transitions = 0;
    /// The most turns that go to others, the scrub included, while one job waits.
    size_t longest_wait = 0;
};

/// Throws std::runtime_error with the broken promise, and the shortest way to break it.
Findings explore(const Scenario& scenario);

} // namespace exploration
