// SPDX-License-Identifier: MIT
// --compare: the error against the same model in fp32 on the host.
#pragma once

#include "tools/ane-run/faults.hpp"
#include "tools/ane-run/session.hpp"

namespace ane::cli {

struct Difference {
    std::string name;
    double relative_l2 = 0; ///< Infinite if only one side is finite, or the reference is all zeros.
    double max_absolute = 0;
    bool overflowed = false;
};

struct Comparison {
    std::vector<Difference> outputs;
    std::vector<Difference> worst_layers; ///< The worst first.
    std::optional<Layer> at_fault;
    std::vector<Layer> overflows;
};

/// Compares one run from the session's inputs, or with state that grows one pass over its tokens.
Comparison compare(const Compilation& compilation, const Session& session, const Device& device);

} // namespace ane::cli
