// SPDX-License-Identifier: MIT
// Choices that are the same with every standard library, which its distributions are not.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>

namespace soundness {

class Random {
public:
    explicit Random(uint64_t seed) : engine_(seed) {}

    uint32_t word() { return static_cast<uint32_t>(engine_()); }
    uint32_t below(uint64_t end) { return static_cast<uint32_t>(engine_() % end); }
    bool one_in(uint32_t times) { return below(times) == 0; }
    /// Of up to `bits` bits, each length as likely as the next.
    uint32_t of_any_size(uint32_t bits) { return below(uint64_t{1} << below(bits + 1)); }

    template <typename Range>
    auto& among(Range& range) {
        return std::begin(range)[below(std::size(range))];
    }
    template <typename Value>
    Value pick(std::initializer_list<Value> values) {
        return among(values);
    }

private:
    std::mt19937_64 engine_;
};

} // namespace soundness
