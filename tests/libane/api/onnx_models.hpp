// SPDX-License-Identifier: MIT
// A small ONNX model, written without protobuf.
#pragma once

#include <ane/compiler.hpp>

namespace onnx_models {

/// A protobuf field of under 128 bytes.
inline std::string field(int number, const std::string& contents) {
    return std::string{static_cast<char>(number * 8 + 2), static_cast<char>(contents.size())} +
           contents;
}

inline std::string field(int number, int value) {
    return {static_cast<char>(number * 8), static_cast<char>(value)};
}

/// sum = a + b, each float[N,3].
inline ane::Model addition(const std::string& op = "Add") {
    const std::string shape = field(1, field(2, "N")) + field(1, field(1, 3));
    const std::string type = field(2, field(1, field(1, 1) + field(2, shape)));
    const std::string node = field(1, "a") + field(1, "b") + field(2, "sum") + field(4, op);
    const std::string graph = field(1, node) + field(11, field(1, "a") + type) +
                              field(11, field(1, "b") + type) + field(12, field(1, "sum") + type);
    const std::string model = field(1, 8) + field(7, graph) + field(8, field(2, 17));
    return {model.data(), model.size()};
}

} // namespace onnx_models
