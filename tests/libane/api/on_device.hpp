// SPDX-License-Identifier: MIT
// For tests that run on the mock, and on the node that ANE_DEVICE names in the guest.
#pragma once

#include "tests/libane/api/programs.hpp"

#include <ane/ane.hpp>

#include <cstdlib>

namespace on_device {

using Floats = std::vector<float>;

inline ane::Device open() {
    const char* name = std::getenv("ANE_DEVICE");
    return ane::Device(name ? name : "mock", 1);
}

inline ane::Program load(const ane::Device& device, const programs::File& file) {
    return {device, file.data(), file.size()};
}

inline Floats output_of(ane::Instance& instance, size_t count = 6) {
    Floats output(count);
    instance.get_output(0, output);
    return output;
}

} // namespace on_device
