// SPDX-License-Identifier: MIT
// Runs a program on a set of inputs, and gathers what the runs show.
#pragma once

#include "tools/cli/inputs.hpp"

#include <functional>

#include <set>

namespace ane::cli {

struct Overflow {
    std::string node; ///< Empty if the program does not say.
    size_t job = 0;
    size_t task = 0; ///< Within its job, as faults and the descriptors themselves count.
    bool in_accumulator = false;
};

struct Results {
    std::vector<Array> outputs;
    std::vector<double> latencies_ms; ///< Ascending.
    uint64_t submits_per_run = 0;
    std::vector<Overflow> overflows;       ///< The first of each kind in each node.
    std::set<std::string> oversized_nodes; ///< Host nodes whose results fp16 could not hold.
    int64_t state_length = 0;              ///< Of state that grows, at the end.
};

struct RunOptions {
    std::string activity;
    int repeat = 1;
    /// With state that grows: the axis along which an output's steps are joined. With none, the
    /// output is left empty.
    std::function<std::optional<size_t>(const ane_tensor_info&)> token_axis =
        [](const ane_tensor_info& /*output*/) { return 1; };
};

/// Runs a new instance of the program, whose inputs `inputs` must name. State that grows takes the
/// inputs' tokens one run at a time, and each repeat appends them again.
Results run_program(const Program& program, const std::vector<Input>& inputs,
                    const RunOptions& options);

} // namespace ane::cli
