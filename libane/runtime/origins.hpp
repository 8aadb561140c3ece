// SPDX-License-Identifier: MIT
// Which of the model's nodes makes each output, and from which other outputs.
#pragma once

#include "compiler/program/program.hpp"

namespace ane::runtime {

struct OutputOrigin {
    const graph::Origin* node = nullptr; ///< Null unless the host computes the output.
    std::vector<size_t> sources;         ///< The nearest outputs upstream, through host nodes.
};

/// One for each output. They point into the entry.
std::vector<OutputOrigin> trace_origins(const program::Entry& entry);

} // namespace ane::runtime
