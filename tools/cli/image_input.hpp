// SPDX-License-Identifier: MIT
#pragma once

#include "tools/cli/inputs.hpp"

namespace ane::cli {

/// Decodes a picture, and gives it the size, layout and range that the input takes.
Input image_input(std::span<const std::byte> file, const Port& port, const ImageFlags& flags);

} // namespace ane::cli
