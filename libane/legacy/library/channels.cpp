// SPDX-License-Identifier: MIT
// Less is asked of a file here than program::read() asks. The earlier libraries took a payload
// with padding after its weights, and a header with no shapes.
#include "libane/legacy/library/channels.hpp"

#include "compiler/program/formats.hpp"
#include "compiler/support/file.hpp"
#include "libane/legacy/library/tiles.hpp"
#include "libane/transport/drm/refusal.hpp"
#include "libane/transport/drm/validation.hpp"

#include <algorithm>
#include <bitset>
#include <cstring>
#include <numeric>
#include <tuple>

namespace ane::legacy {
namespace {

using Bytes = std::span<const std::byte>;
using ChannelSet = std::bitset<TILE_COUNT>;

static_assert(sizeof(anec) == 0x6a8 && TILE_COUNT == ANE_BAR_COUNT);
constexpr size_t short_header_bytes = 0x800;
constexpr size_t long_header_bytes = 0x1000;
constexpr uint32_t page_shift = 14;
constexpr uint32_t small_shift = 9;
constexpr uint32_t max_ports = TILE_COUNT - ANE_BAR_FIRST_IO;

anec read_header(Bytes file) {
    refuse_placeholder(file);
    anec header = {};
    std::memcpy(&header, file.data(), std::min(file.size(), sizeof header));
    if (program::identify(file).value_or(program::Format::Anec) != program::Format::Anec ||
        header.td_count == 0 || header.size > UINT32_MAX || header.tsk_size >= header.size ||
        header.src_count > max_ports || header.dst_count > max_ports - header.src_count)
        throw InputError("this is not an .anec file, or its header is damaged; make one from an "
                         "ONNX model with `ane-compile --format anec`");
    const uint64_t start = file.size() - header.size;
    if (start != short_header_bytes && start != long_header_bytes)
        throw InputError("the file is truncated or damaged: it has {} bytes, and its header calls "
                         "for {} or {}; copy or compile it again",
                         file.size(), header.size + short_header_bytes,
                         header.size + long_header_bytes);
    return header;
}

/// What the driver's validator finds that the tasks touch.
ane_program examine(const target::TaskStream& tasks) {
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
    return facts;
}

/// The channel of each output and then of each input. Each group ascends, and the outputs are those
/// that the tasks write. If that does not agree with the header, they are the first.
std::vector<uint32_t> port_channels(const anec& header, const ane_program& facts) {
    const ChannelSet written(facts.written_bars), used(facts.used_bars);
    std::vector<uint32_t> outputs, inputs, untouched;
    for (uint32_t channel = ANE_BAR_FIRST_IO; channel < TILE_COUNT; ++channel)
        if (header.tiles[channel] != 0)
            (written[channel] ? outputs : used[channel] ? inputs : untouched).push_back(channel);
    for (const uint32_t channel : untouched) {
        if (outputs.size() < header.dst_count)
            outputs.push_back(channel);
        else if (inputs.size() < header.src_count)
            inputs.push_back(channel);
    }

    std::vector<uint32_t> ports(header.dst_count + header.src_count);
    std::iota(ports.begin(), ports.end(), ANE_BAR_FIRST_IO);
    if (outputs.size() == header.dst_count && inputs.size() == header.src_count) {
        std::ranges::sort(outputs);
        std::ranges::sort(inputs);
        std::ranges::copy(inputs, std::ranges::copy(outputs, ports.begin()).out);
    }
    return ports;
}

uint64_t distance(uint64_t a, uint64_t b) {
    return std::max(a, b) - std::min(a, b);
}

uint64_t elements_written(const ane_common& task) {
    const bool reduces = task.task_type == ANE_TASK_TYPE_UNARY_REDUCE ||
                         task.task_type == ANE_TASK_TYPE_BINARY_REDUCE;
    const uint64_t rows = task.out_height * task.upsample_y;
    const uint64_t plane = reduces ? 1 : rows * task.out_width * task.upsample_x;
    return plane * task.out_channels * task.groups;
}

/// How badly a header's shapes suit the tasks. The earlier members decide.
struct Misfit {
    uint64_t bytes_reached = 0;
    uint64_t elements_written = 0;
    size_t strides = 0;

    auto rank() const { return std::tuple(bytes_reached, elements_written, strides); }
};

Misfit misfit(const anec& header, std::span<const uint32_t> ports, const ane_program& facts,
              std::span<const target::DecodedTask> tasks) {
    Misfit sum;
    for (const uint32_t channel : ports) {
        const Geometry shape = Geometry::of(header.nchw[channel]);
        // The DMA moves whole granules.
        const uint64_t end = (shape.end() + ANE_DMA_ALIGNMENT - 1) / ANE_DMA_ALIGNMENT;
        if (facts.extent[channel] > 0)
            sum.bytes_reached += distance(end * ANE_DMA_ALIGNMENT, facts.extent[channel]);
        uint64_t written = 0;
        for (const target::DecodedTask& task : tasks) {
            const ane_result& result = task.registers.result;
            if (!result.enable || task.header.result_bar != channel)
                continue;
            written += elements_written(task.registers.common);
            sum.strides +=
                (result.row_stride != shape.row_bytes) + (result.plane_stride != shape.plane_bytes);
        }
        if (written > 0)
            sum.elements_written +=
                distance(written, shape.batch * shape.channels * shape.height * shape.width);
    }
    return sum;
}

/// anecc describes the outputs first even where the tasks have them in later channels, while other
/// converters describe each tensor under its channel. Only the tasks tell which was done.
anec indexed_by_channel(const anec& header, std::span<const uint32_t> ports,
                        const ane_program& facts, const target::TaskStream& stream) {
    if (std::ranges::is_sorted(ports) || std::ranges::max(ports) >= ANE_BAR_FIRST_IO + ports.size())
        return header;
    anec moved = header;
    for (size_t port = 0; port < ports.size(); ++port) {
        moved.tiles[ports[port]] = header.tiles[ANE_BAR_FIRST_IO + port];
        std::ranges::copy(header.nchw[ANE_BAR_FIRST_IO + port], moved.nchw[ports[port]]);
    }
    const std::vector<target::DecodedTask> tasks = target::decode(stream);
    const auto rank = [&](const anec& reading) {
        return misfit(reading, ports, facts, tasks).rank();
    };
    return rank(moved) < rank(header) ? moved : header;
}

/// The first channel that is too small for the payload, for its tensor or for the tasks.
std::optional<uint32_t> find_short_channel(const Channels& channels, const ane_program& facts) {
    if (channels.bytes(ANE_BAR_TASKS) < channels.header.size)
        return ANE_BAR_TASKS;
    for (uint32_t channel = ANE_BAR_CONSTANTS + 1; channel < TILE_COUNT; ++channel) {
        const Geometry geometry = Geometry::of(channels.header.nchw[channel]);
        // The driver's buffers have whole pages.
        const uint64_t pages = (channels.bytes(channel) + ANE_PAGE_BYTES - 1) / ANE_PAGE_BYTES;
        if (facts.extent[channel] > pages * ANE_PAGE_BYTES ||
            (geometry.fits(UINT64_MAX) && !geometry.fits(channels.bytes(channel))))
            return channel;
    }
    return std::nullopt;
}

/// No field gives the unit. Pages are taken unless channel 0 would then be larger than the payload
/// needs, and everything fits in the small unit.
uint32_t guess_tile_shift(Channels channels, const ane_program& facts) {
    const uint64_t pages = (channels.header.size + ANE_PAGE_BYTES - 1) / ANE_PAGE_BYTES;
    channels.tile_shift = small_shift;
    const bool small =
        channels.header.tiles[ANE_BAR_TASKS] > pages && !find_short_channel(channels, facts);
    return small ? small_shift : page_shift;
}

} // namespace

Channels read_channels(Bytes file, std::optional<uint32_t> tile_shift) {
    const anec header = read_header(file);
    const Bytes payload = file.last(header.size);
    const Bytes stream = payload.first(header.tsk_size);
    const target::TaskStream tasks{{stream.begin(), stream.end()}, header.td_size, header.td_count};
    const ane_program facts = examine(tasks);
    const std::vector<uint32_t> ports = port_channels(header, facts);

    Channels channels{.header = indexed_by_channel(header, ports, facts, tasks),
                      .payload = payload};
    std::copy(ports.begin(), ports.begin() + header.dst_count, channels.ports.dst);
    std::copy(ports.begin() + header.dst_count, ports.end(), channels.ports.src);
    channels.tile_shift = tile_shift ? *tile_shift : guess_tile_shift(channels, facts);
    if (const auto channel = find_short_channel(channels, facts))
        throw InputError("channel {} has {} bytes, counted in units of {}, and needs more; {}",
                         *channel, channels.bytes(*channel), 1U << channels.tile_shift,
                         tile_shift ? "ane_init() finds the unit itself"
                                    : "the header is damaged, so convert or compile it again");
    return channels;
}

} // namespace ane::legacy
