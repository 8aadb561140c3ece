// SPDX-License-Identifier: MIT
// Reads protobuf's wire format, where the generated parser would copy too much or know too little.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace ane::importer {

struct SplitMessage {
    std::vector<std::span<const std::byte>> values; ///< Parts of the message.
    std::string rest;                               ///< A message with all other fields.
};

/// Takes a field of bytes, strings or messages out of a message of at most 2 GiB. Gives nothing if
/// the message is malformed.
std::optional<SplitMessage> split_field(std::span<const std::byte> message, int number);

} // namespace ane::importer
