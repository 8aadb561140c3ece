// SPDX-License-Identifier: MIT
// Gives one axis another length.
#pragma once

#include "compiler/onnx/conversion.hpp"

namespace ane::importer::operators {

/// The defaults are the only behaviour before opset 11.
struct Sampling {
    std::string_view mode = "nearest";
    std::string_view transformation = "asymmetric";
    std::string_view rounding = {}; ///< If empty: down when enlarging, and up when shrinking.
    bool antialias = false;
    bool excludes_outside = false;
    float cubic_slope = 0;
    float outside = 0; ///< The value of what a crop takes from beyond the input.
};

/// One axis. The scale is a fraction, so that positions exactly between two elements stay exact.
struct Stretch {
    int64_t axis = 0;
    int64_t from = 1;
    int64_t to = 1;
    double numerator = 1;
    double denominator = 1;
    std::array<double, 2> crop = {0, 1};
};

ValueId resample(Conversion& node, ValueId x, const Stretch& stretch, const Sampling& sampling);

} // namespace ane::importer::operators
