// SPDX-License-Identifier: MIT
// From NAME=FILE to an array that suits the input.
#pragma once

#include "tools/cli/arguments.hpp"
#include "tools/cli/destinations.hpp"

#include <ane/ane.hpp>

#include <span>

namespace ane::cli {

/// An input of a model or of a program.
struct Port {
    std::string name;
    ane_type type = ANE_TYPE_FLOAT32;
    std::optional<Shape> shape; ///< -1 for a dynamic dimension; absent if the rank is too.
    bool is_optional = false;   ///< State, or a mask or positions that the runtime can make.
};

std::vector<Port> ports_of(const std::vector<ane_tensor_info>& tensors);
bool is_float(ane_type type);

struct Assignment {
    size_t port = 0;
    std::string value;
};

/// Splits NAME=VALUE, where either may contain `=`. NAME= is optional if there is one input.
Assignment split_assignment(const std::string& text, std::span<const Port> ports);

/// An input's value.
struct Input {
    std::string name;
    Array array;
    std::string source;      ///< Its file, "random", "zeros" or `automatic`.
    std::string preparation; ///< What was done to a picture.

    /// The runtime makes the value, so there is no array.
    static constexpr const char* automatic = "automatic";
    bool is_automatic() const { return source == automatic && array.shape.empty(); }
};

/// Reads an .npy, .pb, JPEG or PNG file, in whatever shape it has. Throws InputError.
Input read_input(const std::string& path, const Port& port, const ImageFlags& flags);

/// Reads each [NAME=]FILE, and gives it its input's shape if it differs only by leading ones.
std::vector<Input> read_inputs(const std::vector<std::string>& assignments,
                               std::span<const Port> ports, const ImageFlags& flags);

/// Adds the files that `inputs` were read from.
void add_sources(std::vector<SourceFile>& sources, const std::vector<Input>& inputs);

} // namespace ane::cli
