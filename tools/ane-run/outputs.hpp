// SPDX-License-Identifier: MIT
// What ane-run does with a model's outputs: checks them, names their files, and ranks classes.
#pragma once

#include "tools/ane-run/run.hpp"

namespace ane::cli {

void warn_of_overflow(const Program& program, const Overflow& overflow);
void warn_of_non_finite(const Program& program, const std::vector<Array>& outputs);

std::vector<std::string> output_names(const Program& program);

/// The path of each output's file; none if `directory` is empty.
std::vector<std::string> output_files(const std::string& directory,
                                      const std::vector<std::string>& names);

/// One on each line.
std::vector<std::string> read_labels(const std::string& path);

struct Class {
    size_t index = 0;
    std::string label; ///< Empty if there is none.
    float score = 0;
};

/// The best `count` for each item of the batch, from the first output, and with state that grows
/// from its last token.
std::vector<std::vector<Class>> best_classes(const Program& program,
                                             const std::vector<Array>& outputs, size_t count,
                                             const std::vector<std::string>& labels);

} // namespace ane::cli
