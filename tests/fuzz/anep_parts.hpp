// SPDX-License-Identifier: MIT
// An input of the .anep fuzzer. A file is mostly padding, and checksums would refuse any change to
// it, so an input holds only the parts: each is a 16-bit length, and then its bytes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace ane::fuzz {

/// The file's four sections, and then bits to flip in its header and table of sections.
enum AnepPart { Manifest, Tasks, Constants, Weights, Damage, PartCount };
using AnepParts = std::array<std::vector<uint8_t>, PartCount>;

inline AnepParts split_parts(std::span<const uint8_t> input) {
    AnepParts parts;
    for (std::vector<uint8_t>& part : parts) {
        if (input.size() < 2)
            break;
        const size_t length = std::min<size_t>(input[0] | input[1] << 8, input.size() - 2);
        part.assign(input.data() + 2, input.data() + 2 + length);
        input = input.subspan(2 + length);
    }
    return parts;
}

inline std::vector<uint8_t> join_parts(const AnepParts& parts) {
    std::vector<uint8_t> input;
    for (const std::vector<uint8_t>& part : parts) {
        input.push_back(part.size() & 0xff);
        input.push_back(part.size() >> 8);
        input.insert(input.end(), part.begin(), part.end());
    }
    return input;
}

} // namespace ane::fuzz
