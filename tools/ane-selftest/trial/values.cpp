// SPDX-License-Identifier: MIT
#include "tools/ane-selftest/trial/values.hpp"

namespace ane::selftest {

// The standard's distributions differ from one library to the next, so none is used.

Values multiples(float step, float limit) {
    return [step, count = static_cast<int>(limit / step)](Random& random, size_t) {
        const int signed_count = static_cast<int>(random() * uint64_t{2} * count >> 32) - count;
        return static_cast<float>(signed_count + (signed_count >= 0)) * step;
    };
}

Values coarse(float limit) {
    return multiples(0.25F, limit);
}

Values uniform(float low, float high) {
    return [=](Random& random, size_t) {
        return low + (high - low) * static_cast<float>(random() >> 8) * 0x1p-24F;
    };
}

Values repeating(std::vector<float> pattern) {
    return [pattern = std::move(pattern)](Random&, size_t index) {
        return pattern[index % pattern.size()];
    };
}

} // namespace ane::selftest
