// SPDX-License-Identifier: MIT
#include "tests/libane/datapath/reference.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace reference {
namespace {

int exponent_of(uint16_t bits) {
    return std::max(bits >> 10 & 31, 1) - 15;
}

} // namespace

double value_of(uint16_t bits) {
    const int field = bits >> 10 & 31, fraction = bits & 1023;
    const double sign = bits >> 15 ? -1 : 1;
    if (field == 31)
        return fraction ? HUGE_VAL : sign * HUGE_VAL;
    return sign * std::ldexp(field ? fraction + 1024 : fraction, exponent_of(bits) - 10);
}

uint16_t bits_of(double value) {
    if (std::isnan(value))
        return 0;
    // Searches for the first pattern whose midpoint with the next lies above the magnitude.
    uint16_t low = 0, high = 0x7c00;
    while (low < high) {
        const uint16_t middle = (low + high) / 2;
        const double next = std::min(value_of(middle + 1), 65536.0);
        if (std::abs(value) < (value_of(middle) + next) / 2)
            high = middle;
        else
            low = middle + 1;
    }
    return low | (std::signbit(value) ? 0x8000 : 0);
}

Bits bits_of(const std::vector<double>& values) {
    Bits bits;
    bits.reserve(values.size());
    for (const double value : values)
        bits.push_back(bits_of(value));
    return bits;
}

void Accumulator::add(uint16_t x, uint16_t w) {
    const double product = value_of(x) * value_of(w);
    if (std::isinf(units_) || std::isnan(product) || exponent_of(x) + exponent_of(w) < -16)
        return;
    units_ += std::round(product * 65536);
    if (units_ < -0x1p31 || units_ >= 0x1p31)
        units_ *= HUGE_VAL;
}

Bits normal(std::mt19937& random, size_t count, double deviation) {
    std::normal_distribution<double> distribution(0, deviation);
    Bits bits(count);
    std::generate(bits.begin(), bits.end(), [&] { return bits_of(distribution(random)); });
    return bits;
}

Bits spread(std::mt19937& random, size_t count, unsigned lowest, unsigned highest) {
    Bits bits(count);
    for (uint16_t& value : bits) {
        const unsigned field = lowest + random() % (highest - lowest + 1);
        const unsigned kept = random() % 2 ? 0x83ff : 0x8300;
        value = field << 10 | (random() & kept);
    }
    return bits;
}

Bits every_half() {
    Bits bits(1 << 16);
    std::iota(bits.begin(), bits.end(), 0);
    return bits;
}

} // namespace reference
