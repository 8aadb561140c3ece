// SPDX-License-Identifier: MIT
#include "libane/legacy/library/network.hpp"

#include "compiler/support/arithmetic.hpp"
#include "compiler/support/error.hpp"
#include "libane/legacy/include/ane_accel.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace ane::legacy {
namespace {

constexpr int64_t page_bytes = 0x4000;

std::span<std::byte> contents(const ane_bo& buffer) {
    return {static_cast<std::byte*>(buffer.map), buffer.size};
}

const char* name_of(Direction direction) {
    return direction == Direction::Input ? "input" : "output";
}

/// The earlier drivers start at this copy of the first task, and wait for its network ID.
void write_bootstrap(std::span<const std::byte> first_task, const ane_bo& buffer) {
    constexpr uint32_t kept_bits = 0x0f00ffff, network_id_shift = 16;
    std::ranges::copy(first_task, contents(buffer).begin());
    auto& first_word = *static_cast<uint32_t*>(buffer.map);
    first_word = (first_word & kept_bits) | ANE_FIFO_NID << network_id_shift;
}

} // namespace

Network::Network(const Channels& channels, int engine_index)
    : ane_nn{.anec = channels.header, .bind = channels.ports, .tile_shift = channels.tile_shift},
      engine_(engine_index), payload_(channels.payload.begin(), channels.payload.end()) {
    fd = engine_.descriptor();
    data = payload_.data();
    for (uint32_t channel = 0; channel < TILE_COUNT; ++channel)
        if (channels.bytes(channel) > 0)
            chans[channel] = engine_.allocate(channels.bytes(channel));
    btsp_chan = engine_.allocate(align_up(anec.td_size, page_bytes));
    std::ranges::copy(payload_, contents(chans[0]).begin());
    write_bootstrap(channels.payload.first(anec.td_size), btsp_chan);
}

uint32_t Network::channel(Direction direction, uint32_t index) const {
    const uint32_t count = direction == Direction::Input ? anec.src_count : anec.dst_count;
    if (index >= count)
        throw InputError("there is no {} {}; the program has {}", name_of(direction), index, count);
    return (direction == Direction::Input ? bind.src : bind.dst)[index];
}

std::span<std::byte> Network::buffer(Direction direction, uint32_t index) const {
    return contents(chans[channel(direction, index)]);
}

Geometry Network::geometry(Direction direction, uint32_t index) const {
    const uint32_t found = channel(direction, index);
    const auto geometry = std::bit_cast<Geometry>(anec.nchw[found]);
    if (!geometry.fits(chans[found].size))
        throw InputError("the header's nchw for {} {} is no fp16 tensor within its {} bytes; copy "
                         "the whole buffer, or give the shape with ane_set_oracle_nchw()",
                         name_of(direction), index, chans[found].size);
    return geometry;
}

std::span<std::byte> Network::weights() const {
    const uint64_t start = align_up(static_cast<int64_t>(anec.tsk_size), ANE_CMD_GRAN);
    return contents(chans[0]).subspan(std::min(start, chans[0].size));
}

void Network::run_with_feedback(uint32_t iterations, uint32_t input, uint32_t output) const {
    ane_bo bound[TILE_COUNT];
    std::ranges::copy(chans, bound);
    ane_bo& state = bound[channel(Direction::Input, input)];
    ane_bo& result = bound[channel(Direction::Output, output)];
    if (iterations == 0)
        throw InputError("`iterations` is 0, and must be at least 1");
    if (state.size != result.size)
        throw InputError("output {} has {} bytes, so it cannot stand in for input {}, which has {}",
                         output, result.size, input, state.size);

    for (uint32_t i = 0; i < iterations; ++i) {
        engine_.submit(anec, bound, btsp_chan);
        std::swap(state, result);
    }
    // After an even number, the last result is in the input's buffer.
    if (iterations % 2 == 0)
        std::ranges::copy(contents(state), contents(result).begin());
}

} // namespace ane::legacy
