// SPDX-License-Identifier: MIT
// Unlike program::read(), this takes a header with no shapes, since ane_send() needs none.
#include "libane/legacy/library/channels.hpp"

#include "compiler/program/anec_binding.hpp"
#include "compiler/program/formats.hpp"
#include "compiler/support/file.hpp"
#include "libane/transport/drm/refusal.hpp"
#include "libane/transport/drm/validation.hpp"

#include <algorithm>
#include <bit>

namespace ane::legacy {
namespace {

static_assert(TILE_COUNT == ANE_BAR_COUNT);

/// The earlier drivers would run anything.
void validate(const target::TaskStream& tasks) {
    ane_program facts;
    try {
        transport::validated_image({.descriptors = reinterpret_cast<uintptr_t>(tasks.bytes.data()),
                                    .size = static_cast<uint32_t>(tasks.bytes.size()),
                                    .first_task_size = tasks.first_task_bytes,
                                    .task_count = tasks.task_count},
                                   facts);
    } catch (const transport::Refusal& refusal) {
        throw InputError("its tasks are refused: {}; convert or compile it again", refusal.what());
    }
}

} // namespace

Channels read_channels(std::span<const std::byte> file, std::optional<uint32_t> tile_shift) {
    refuse_placeholder(file);
    if (program::identify(file) != program::Format::Anec)
        throw InputError("this is not an .anec file, or its header is damaged; make one from an "
                         "ONNX model with `ane-compile --format anec`");
    const program::AnecFile parts = program::split_anec(file);
    validate(parts.tasks);
    const program::AnecBinding binding = program::bind_anec(parts, tile_shift);
    if (const auto channel = binding.short_bar)
        throw InputError("channel {} has {} bytes, counted in units of {}, and needs more; {}",
                         *channel, binding.bytes(*channel), 1U << binding.unit_shift,
                         tile_shift ? "ane_init() finds the unit itself"
                                    : "the header is damaged, so convert or compile it again");

    Channels channels{
        .header = std::bit_cast<anec>(program::AnecFields{parts.header.counts, binding.tables}),
        .tile_shift = binding.unit_shift,
        .payload = parts.payload};
    const auto first_input = binding.ports.begin() + channels.header.dst_count;
    std::copy(binding.ports.begin(), first_input, channels.ports.dst);
    std::copy(first_input, binding.ports.end(), channels.ports.src);
    return channels;
}

} // namespace ane::legacy
