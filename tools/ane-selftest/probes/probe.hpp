// SPDX-License-Identifier: MIT
// The probes, each of which puts one claim about the hardware to the test.
#pragma once

#include "tools/ane-selftest/bench.hpp"

#include <variant>

namespace ane::selftest {

enum class Evidence { Silicon, Apple, Guess };

/// The mock's switch for a claim has the name of its probe.
struct Probe {
    /// Adds trials, which the device must then run as the mock does.
    using Build = std::function<void(Trials&)>;
    /// Does more than compare.
    using Examine = std::function<Finding(Bench&, Trials&)>;

    std::string name;
    std::string claim;
    /// Earlier probes whose claims it cannot avoid, besides the first of all.
    std::vector<std::string> needs;
    std::variant<Build, Examine> work;

    Finding run(Bench& bench) const;
};

using Probes = std::vector<Probe>;

struct Stage {
    std::string title;
    Evidence evidence;
    Probes probes;
    bool needs_our_driver = false;
};

/// In the order in which they run.
const std::vector<Stage>& stages();

Probes silicon_probes();
Probes apple_probes();
/// The last of those: how tasks share L2.
Probes l2_probes();
Probes form_probes();
Probes weight_probes();
Probes arithmetic_probes();
Probes driver_probes();
Probes hanging_probes();

/// An open question that no probe asks.
struct Unprobed {
    const char* subject;
    const char* reason;
};

std::span<const Unprobed> unprobed();

} // namespace ane::selftest
