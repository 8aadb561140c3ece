// SPDX-License-Identifier: MIT
#include "libane/legacy/library/tiles.hpp"

#include <cstring>

namespace ane::legacy {
namespace {

constexpr uint64_t element_bytes = 2;

} // namespace

void tile(const Geometry& geometry, const void* dense, void* tiled) {
    const auto [batch, channels, height, width, plane_bytes, row_bytes] = geometry;
    const size_t used = width * element_bytes;
    const auto* from = static_cast<const std::byte*>(dense);
    for (uint64_t plane = 0; plane < batch * channels; ++plane) {
        std::byte* to = static_cast<std::byte*>(tiled) + plane * plane_bytes;
        for (uint64_t row = 0; row < height; ++row, from += used, to += row_bytes) {
            std::memcpy(to, from, used);
            std::memset(to + used, 0, row_bytes - used);
        }
        std::memset(to, 0, plane_bytes - height * row_bytes);
    }
}

void untile(const Geometry& geometry, const void* tiled, void* dense) {
    const auto [batch, channels, height, width, plane_bytes, row_bytes] = geometry;
    const size_t used = width * element_bytes;
    auto* to = static_cast<std::byte*>(dense);
    for (uint64_t plane = 0; plane < batch * channels; ++plane) {
        const std::byte* from = static_cast<const std::byte*>(tiled) + plane * plane_bytes;
        for (uint64_t row = 0; row < height; ++row, from += row_bytes, to += used)
            std::memcpy(to, from, used);
    }
}

} // namespace ane::legacy
