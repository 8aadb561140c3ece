// SPDX-License-Identifier: MIT
// Decoding and resizing JPEG and PNG files.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace ane::cli {

/// Rows of pixels, each of `channels` values: grey, or red, green and blue.
struct Picture {
    int64_t width = 0;
    int64_t height = 0;
    int64_t channels = 0;
    std::vector<uint8_t> values;
};

bool is_picture(std::span<const std::byte> file);

/// Gives the picture the right way up, as its EXIF data says. Throws InputError.
Picture decode_picture(std::span<const std::byte> file, int channels);

/// With `crop`, keeps the largest central part that has the new proportions. The filter is
/// bicubic, and widens when it shrinks so as not to alias.
Picture resize(const Picture& picture, int64_t width, int64_t height, bool crop);

} // namespace ane::cli
