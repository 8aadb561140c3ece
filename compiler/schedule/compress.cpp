// SPDX-License-Identifier: MIT
#include "compiler/schedule/compress.hpp"

#include "compiler/graph/summary.hpp"
#include "compiler/schedule/channel_scales.hpp"
#include "compiler/schedule/rebuild.hpp"
#include "compiler/schedule/temporaries.hpp"
#include "compiler/target/cores.hpp"
#include "compiler/target/tiling.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace ane::schedule {

using namespace target;

namespace {

/// A smaller saving is not worth a loss of accuracy.
constexpr double largest_share = 0.9;
/// A temporary up to this size finds room in L2 beside the layer's own source and result.
constexpr int64_t free_bytes = ANE_L2_BYTES / 4;

using Scales = std::shared_ptr<const ChannelScales>;

/// Depthwise layers have few weights, and their results suffer most from an error in one.
bool is_compressible(const Task& task) {
    const Convolution* conv = task.convolution();
    return conv && conv->weights && !conv->depthwise &&
           conv->weights->floats.summary().finite_as_half();
}

/// Divides the source of `task`, so that sums of int8 weights stay in the accumulator's range. What
/// this costs a subnormal value is less than the accumulator's own rounding.
Task attenuate_source(Task& task, float gain) {
    const View between = packed_view(task.sources[0].sizes);
    return {.work = Copy{1 / gain},
            .sources = {std::exchange(task.sources[0], between)},
            .result = between,
            .layer = task.layer};
}

/// The task that does `work` on the sums of `task`, and takes over all that follows them.
Task hand_on(Task& task, Work work) {
    const View between = packed_view(task.result.sizes);
    return {.work = std::move(work),
            .sources = {between},
            .result = std::exchange(task.result, between),
            .transposed = std::exchange(task.transposed, false),
            .activation = std::exchange(task.activation, std::nullopt),
            .layer = task.layer};
}

Convolution take_bias(Convolution& conv) {
    const int64_t channels = conv.weights->shape[0];
    return {.weights = std::make_shared<const graph::Tensor>(
                graph::Tensor::of_floats({channels, 1, 1, 1}, std::vector<float>(channels, 1))),
            .bias = std::exchange(conv.bias, nullptr),
            .first_channel = conv.first_channel,
            .depthwise = true};
}

/// Each of the parts reads the result of the one before.
std::vector<Task> compressed_parts(Task task, WeightFormat format, const Scales& scales) {
    auto& conv = std::get<Convolution>(task.work);
    conv.format = format;
    conv.channel_scales = scales;
    conv.stored_before = nullptr;
    std::vector<Task> parts;
    if (scales && scales->gain != 1)
        parts.push_back(attenuate_source(task, scales->gain));
    std::optional<Task> last;
    if (scales && conv.bias)
        last = hand_on(task, take_bias(conv));
    else if (index_bits(format) > 0 && task.uses_table())
        last = hand_on(task, Copy{}); // the two share a budget whose size is unknown
    parts.push_back(std::move(task));
    if (last)
        parts.push_back(std::move(*last));
    return parts;
}

int64_t moved_bytes(std::span<const Task> parts) {
    int64_t bytes = 0;
    for (const Task& part : parts) {
        bytes += part.result.sizes[Batch] * total_stream_bytes(part);
        if (part.result.buffer == pending && l2_bytes(part.result.sizes) > free_bytes)
            bytes += 2 * packed_bytes(part.result.sizes);
    }
    return bytes;
}

/// Channel scales need tasks around the layer. Where their traffic outweighs the saving, a palette
/// of 256 entries does without; 16 would be too few for channels of different sizes.
std::vector<Task> best_parts(const Task& task, WeightFormat format, const Scales& scales) {
    const auto saves = [&](std::span<const Task> parts) {
        return double(moved_bytes(parts)) <= largest_share * double(moved_bytes({&task, 1}));
    };
    std::vector<Task> parts = compressed_parts(task, format, scales);
    if (!saves(parts) && scales && !scales->exact)
        parts = compressed_parts(task, WeightFormat::Palette8, nullptr);
    return saves(parts) ? parts : std::vector{task};
}

} // namespace

void compress_weights(Chain& chain, WeightFormat format) {
    if (format == WeightFormat::Fp16)
        return;
    std::map<std::shared_ptr<const graph::Tensor>, Scales> known;
    const auto scales_of = [&](const std::shared_ptr<const graph::Tensor>& weights) {
        const auto [found, is_new] = known.try_emplace(weights);
        if (is_new) {
            // The view itself would keep its fp32 elements until the end.
            graph::Tensor copy = *weights;
            copy.floats.own();
            found->second = format == WeightFormat::Int8 ? int8_scales(copy) : palette_scales(copy);
        }
        return found->second;
    };
    for (Task& task : take_tasks(chain)) {
        std::vector<Task> parts = {task};
        if (is_compressible(task))
            parts = best_parts(task, format, scales_of(task.convolution()->weights));
        for (size_t i = 1; i < parts.size(); ++i)
            connect(chain, parts[i - 1], parts[i]);
        for (Task& part : parts)
            chain.add_task(std::move(part));
    }
}

} // namespace ane::schedule
