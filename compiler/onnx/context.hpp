// SPDX-License-Identifier: MIT
// Adds to a refusal the part of the model that it is about.
#pragma once

#include "compiler/graph/graph.hpp"
#include "compiler/support/error.hpp"

namespace ane::importer {

template <typename Action>
auto within(const std::string& subject, const Action& action) {
    try {
        return action();
    } catch (const InputError& error) {
        throw InputError("{}: {}", subject, error.what());
    }
}

inline std::string describe(const graph::Origin& node) {
    return fmt::format("node '{}' ({})", node.name, node.op);
}

/// As "'a', 'b'".
template <typename Names>
std::string quoted_list(const Names& names) {
    std::string text;
    for (const auto& name : names)
        text += fmt::format("{}'{}'", text.empty() ? "" : ", ", name);
    return text;
}

} // namespace ane::importer
