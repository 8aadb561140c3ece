// SPDX-License-Identifier: MIT
// Reads an .anec file as the earlier libraries saw it: a header, channels and a payload.
#pragma once

#include "libane/legacy/include/ane.h"

#include <cstddef>
#include <optional>
#include <span>

namespace ane::legacy {

struct Channels {
    anec header; ///< Its `tiles` and `nchw` are indexed by channel, whatever the file did.
    ane_bind ports;
    uint32_t tile_shift;
    std::span<const std::byte> payload; ///< Part of the file.

    uint64_t bytes(uint32_t channel) const { return uint64_t{header.tiles[channel]} << tile_shift; }
};

/// Works out the `tile_shift` if there is none. Throws InputError with the cause.
Channels read_channels(std::span<const std::byte> file, std::optional<uint32_t> tile_shift);

} // namespace ane::legacy
