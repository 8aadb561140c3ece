// SPDX-License-Identifier: MIT
// The engine's arithmetic as plain scalar loops, which share no code with the datapath.
#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

namespace reference {

using Bits = std::vector<uint16_t>;

/// NaN reads as +inf.
double value_of(uint16_t bits);
/// Ties go away from zero, and NaN becomes +0.
uint16_t bits_of(double value);
Bits bits_of(const std::vector<double>& values);

/// One lane of the MAC array.
class Accumulator {
public:
    void add(uint16_t x, uint16_t w);
    double sum() const { return units_ / 65536; }

private:
    double units_ = 0;
};

/// Normally distributed values.
Bits normal(std::mt19937& random, size_t count, double deviation);
/// Values whose exponent fields are spread evenly over [lowest, highest]; 0 is the subnormals' and
/// 31 that of infinity and NaN. Half have few fraction bits, to make ties common.
Bits spread(std::mt19937& random, size_t count, unsigned lowest, unsigned highest);
/// Each of the 65536 patterns.
Bits every_half();

} // namespace reference
