// SPDX-License-Identifier: MIT
// The random choices of the mutators.
#pragma once

#include "tests/fuzz/harness.hpp"

#include <array>
#include <limits>
#include <random>
#include <string>

namespace ane::fuzz {

class Dice {
public:
    explicit Dice(unsigned seed) : engine_(seed) {}

    size_t below(size_t end) { return engine_() % end; }
    bool one_in(size_t odds) { return below(odds) == 0; }
    auto& among(auto& choices) { return choices[below(choices.size())]; }

    /// Near `old`, small, or at the edge of some range.
    int64_t integer(int64_t old) {
        constexpr std::array edges = {7, 8, 15, 16, 24, 29, 30, 31, 32, 40, 62, 63, 63};
        const uint64_t nudge = below(3) - 1;
        switch (below(6)) {
        case 0:
            return static_cast<int64_t>(old + nudge);
        case 1:
            return static_cast<int64_t>((uint64_t{1} << among(edges)) + nudge);
        case 2:
            return static_cast<int64_t>(nudge - (uint64_t{1} << among(edges)));
        case 3:
            return static_cast<int64_t>(below(32));
        default:
            return static_cast<int64_t>(below(7)) - 2;
        }
    }

    float real() {
        using Limits = std::numeric_limits<float>;
        constexpr std::array values = {0.F,
                                       0.5F,
                                       1.F,
                                       2.F,
                                       1e-9F,
                                       3e9F,
                                       1e19F,
                                       Limits::max(),
                                       Limits::denorm_min(),
                                       Limits::infinity(),
                                       Limits::quiet_NaN()};
        return among(values) * (one_in(3) ? -1.F : 1.F);
    }

private:
    std::minstd_rand engine_;
};

/// Leaves a string or a vector of bytes to libFuzzer, which knows what it was compared with.
void mutate_bytes(auto& bytes, size_t growth) {
    const size_t size = bytes.size();
    bytes.resize(size + growth);
    bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, bytes.size()));
}

} // namespace ane::fuzz
