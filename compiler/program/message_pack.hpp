// SPDX-License-Identifier: MIT
// Reads MessagePack that cannot be trusted. The library's own reader recurses as deep as the file
// asks, and its tree allocates as it is destroyed, which ends the process if memory has run out.
#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <span>

namespace ane::program {

class MessagePackTree {
public:
    MessagePackTree();
    MessagePackTree(const MessagePackTree&) = delete;
    MessagePackTree& operator=(const MessagePackTree&) = delete;
    ~MessagePackTree();

    /// Call it once. Returns what is wrong with the bytes, if anything.
    std::optional<std::string> read(std::span<const std::byte> bytes);
    const nlohmann::json& root() const { return root_; }

private:
    nlohmann::json root_;
};

} // namespace ane::program
