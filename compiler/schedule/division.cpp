// SPDX-License-Identifier: MIT
#include "compiler/schedule/division.hpp"

#include "compiler/schedule/cut.hpp"
#include "compiler/schedule/sweep.hpp"
#include "compiler/schedule/temporaries.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/target/cores.hpp"
#include "compiler/target/cost.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace ane::schedule {

using namespace target;

namespace {

// A part may have between these shares of the average.
constexpr double shortest_part = 0.7;
constexpr double longest_part = 1.25;

/// As if every operand that is too large for L2 were streamed.
double rough_seconds(const Task& layer) {
    int64_t bytes = total_stream_bytes(layer) * layer.extent()[Batch];
    for (const Operand operand : operands_of(layer))
        if (const int64_t size = packed_bytes(view_of(layer, operand).sizes); size > ANE_L2_BYTES)
            bytes += size;
    return seconds_per_task * double(layer.extent()[Batch]) +
           std::max(compute_seconds(layer), double(bytes) / dram_bytes_per_second);
}

int64_t most_pieces(const Task& layer, Axis axis) {
    return can_band(layer, axis) ? ceil_div(layer.result.sizes[axis], granule(layer, axis)) : 1;
}

/// Channels come last, as each of their pieces may read the whole source.
void add_pieces(std::vector<Task>& pieces, const Task& layer, int64_t count) {
    const Axis axis = std::ranges::max({Batch, Group, Row, Column, Channel}, {}, [&](Axis each) {
        return std::min(count, most_pieces(layer, each));
    });
    if (std::min(count, most_pieces(layer, axis)) == 1)
        return pieces.push_back(layer);
    const int64_t length = layer.result.sizes[axis];
    const int64_t size = align_up(ceil_div(length, count), granule(layer, axis));
    for (int64_t start = 0; start < length; start += size)
        pieces.push_back(piece_of(layer, axis, start, std::min(size, length - start)));
}

/// For the place before each layer and after the last. A job cannot end while a computed kernel is
/// alive, so that outweighs any tensor.
std::vector<int64_t> crossing_bytes(const Chain& chain, std::span<const Task> layers) {
    std::set<BufferId> kernels;
    for (const Task& layer : layers)
        if (layer.kernel)
            kernels.insert(layer.kernel->buffer);
    std::map<BufferId, Range> lives;
    for (int64_t index = 0; index < std::ssize(layers); ++index)
        for (const BufferId buffer : layers[index].buffers())
            if (chain.buffers[buffer].kind == Buffer::Kind::Scratch)
                lives.try_emplace(buffer, Range{index, index}).first->second.end = index + 1;
    std::vector<int64_t> crossing(layers.size() + 1);
    for (const auto& [buffer, life] : lives) {
        const int64_t bytes =
            kernels.contains(buffer) ? address_space_bytes : chain.buffers[buffer].bytes;
        crossing[life.start + 1] += bytes;
        crossing[life.end] -= bytes;
    }
    std::partial_sum(crossing.begin(), crossing.end(), crossing.begin());
    return crossing;
}

/// Likewise, the time that has passed.
std::vector<double> start_times(std::span<const Task> layers) {
    std::vector<double> times = {0};
    for (const Task& layer : layers)
        times.push_back(times.back() + rough_seconds(layer));
    return times;
}

} // namespace

bool can_divide(std::span<const Task> layers) {
    return layers.size() > 1 ||
           std::ranges::any_of(all_axes, [&](Axis axis) { return can_band(layers[0], axis); });
}

std::vector<std::vector<Task>> divide(const Chain& chain, std::span<const Task> layers,
                                      double count) {
    const double share = start_times(layers).back() / std::max(count, 2.0);
    std::vector<Task> pieces;
    for (const Task& layer : layers) {
        const double shares = rough_seconds(layer) / share;
        add_pieces(pieces, layer, shares > longest_part ? int64_t(std::ceil(shares)) : 1);
    }
    const std::vector times = start_times(pieces);
    const std::vector crossing = crossing_bytes(chain, pieces);
    std::vector<std::vector<Task>> parts;
    for (size_t first = 0, end = 1; first < pieces.size(); first = end++) {
        // The whole is never one part, even if its pieces are estimated at less than it was.
        const size_t furthest = first == 0 ? pieces.size() - 1 : pieces.size();
        for (size_t place = end + 1;
             place <= furthest && times[place] - times[first] <= longest_part * share; ++place)
            if (crossing[place] <= crossing[end] ||
                (times[end] - times[first] < shortest_part * share &&
                 crossing[place] < address_space_bytes))
                end = place;
        parts.emplace_back(pieces.data() + first, pieces.data() + end);
    }
    return parts;
}

} // namespace ane::schedule
