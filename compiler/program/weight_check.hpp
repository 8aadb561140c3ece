// SPDX-License-Identifier: MIT
// The checksum of an .anep file's weights, taken piece by piece from wherever they are read to.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

struct XXH3_state_s;

namespace ane::program {

class WeightCheck {
public:
    /// `padding` follows the weights in the file, and is under their checksum.
    WeightCheck(uint64_t expected, std::span<const std::byte> padding);

    void add(std::span<const std::byte> piece);
    /// After the last piece. Throws InputError if the weights are damaged.
    void finish();

private:
    uint64_t expected_;
    std::vector<std::byte> padding_;
    std::shared_ptr<XXH3_state_s> state_;
};

} // namespace ane::program
