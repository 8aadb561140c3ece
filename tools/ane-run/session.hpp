// SPDX-License-Identifier: MIT
// A model of any format, loaded, with a value for each of its inputs.
#pragma once

#include "tools/cli/compilation.hpp"

namespace ane::cli {

struct Session {
    Program program;
    std::vector<Input> inputs; ///< In the program's order.
    /// These three are for an ONNX model only.
    std::optional<Compilation> compilation;
    double compile_ms = 0;
    std::string dump;
};

/// Compiles the model if need be, and reads the inputs or makes them up. Before compiling, it
/// refuses to go on if a result would replace one of the files that the arguments name.
Session open_session(const RunArguments& arguments, const Device& device);

struct Results {
    std::vector<Array> outputs;
    std::vector<double> latencies_ms; ///< Ascending.
    uint64_t submits_per_run = 0;
    std::optional<size_t> first_overflow; ///< The task, in the first run that had one.
};

/// Runs a new instance of the program, whose inputs `inputs` must name.
Results run_program(const Program& program, const std::vector<Input>& inputs, int repeat,
                    const std::string& activity);

} // namespace ane::cli
