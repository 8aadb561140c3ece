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

/// Sets random integer inputs to 0, the one index that every table has. False if there are none.
bool clear_random_integers(Session& session);

} // namespace ane::cli
