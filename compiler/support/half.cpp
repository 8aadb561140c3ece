// SPDX-License-Identifier: MIT
#include "compiler/support/half.hpp"

#include <Eigen/Core>

#include <algorithm>

namespace ane {

Half to_half(float value) {
    return Eigen::numext::bit_cast<Half>(Eigen::half(value));
}

float from_half(Half bits) {
    return static_cast<float>(Eigen::numext::bit_cast<Eigen::half>(bits));
}

void to_half(std::span<const float> values, Half* out) {
    std::transform(values.begin(), values.end(), out, [](float value) { return to_half(value); });
}

void from_half(std::span<const Half> bits, float* out) {
    std::transform(bits.begin(), bits.end(), out, [](Half half) { return from_half(half); });
}

} // namespace ane
