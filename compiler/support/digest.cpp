// SPDX-License-Identifier: MIT
#include "compiler/support/digest.hpp"

#include <fmt/format.h>
#include <xxhash.h>

namespace ane {

void Digest::add_bytes(std::span<const std::byte> bytes) {
    const XXH128_hash_t part = XXH3_128bits(bytes.data(), bytes.size());
    const std::array chain = {state_[0], state_[1], part.low64, part.high64};
    const XXH128_hash_t next = XXH3_128bits(chain.data(), sizeof chain);
    state_ = {next.low64, next.high64};
}

std::string Digest::text() const {
    return fmt::format("{:016x}{:016x}", state_[0], state_[1]);
}

} // namespace ane
