// SPDX-License-Identifier: MIT
#include "compiler/schedule/absorb.hpp"

#include "compiler/target/cores.hpp"
#include "compiler/target/evidence.hpp"

#include <algorithm>
#include <utility>

namespace ane::schedule {

using namespace target;

namespace {

constexpr std::array all_axes = {Batch, Group, Channel, Row, Column};

/// If `written` and `read` cover the same elements: `written`'s axes, with the place and strides
/// that `counterpart`, which is walked in step with `read`, has along them.
std::optional<View> carried_over(const View& written, const View& read, const View& counterpart) {
    const auto is_long = [](int64_t size) { return size > 1; };
    if (written.buffer != read.buffer || written.offset != read.offset ||
        std::ranges::count_if(written.sizes, is_long) != std::ranges::count_if(read.sizes, is_long))
        return std::nullopt;
    View view = {counterpart.buffer, counterpart.offset, written.sizes};
    for (const Axis axis : all_axes) {
        const auto* same = std::ranges::find_if(all_axes, [&](Axis other) {
            return read.sizes[other] == written.sizes[axis] &&
                   read.strides[other] == written.strides[axis];
        });
        if (same != all_axes.end())
            view.strides[axis] = counterpart.strides[*same];
        else if (is_long(written.sizes[axis]))
            return std::nullopt;
    }
    return view;
}

bool is_adjacent(const View& view, Axis axis) {
    return view.sizes[axis] > 1 && view.strides[axis] == element_bytes;
}

bool is_plain_copy(const Task& task) {
    return task.is<Copy>() && task.post_scale() == 1 && task.result.interleave == 1;
}

std::optional<Task> with_result_of(Task task, const Task& copy) {
    if (!is_plain_copy(copy) || copy.activation || task.buffers().contains(copy.result.buffer))
        return std::nullopt;
    const std::optional result = carried_over(task.result, copy.sources[0], copy.result);
    if (!result)
        return std::nullopt;
    task.result = *result;
    task.transposed = !is_adjacent(*result, Column) &&
                      (result->sizes[Column] > 1 || is_adjacent(*result, Channel));
    const View stored = task.stored_result();
    for (const Axis axis : all_axes)
        if (stored.sizes[axis] > 1 && is_adjacent(stored, axis) != (axis == Column))
            return std::nullopt;
    // A transposed result can be cut only every 32 channels, which may be too many.
    const bool may_need_finer_cut = task.is_planar() ||
                                    longest_stream_bytes(task) > stream_limit(task) ||
                                    (task.convolution() && task.convolution()->depthwise);
    return task.transposed && may_need_finer_cut ? std::nullopt : std::optional(task);
}

std::optional<Task> with_relu_of(const Task& relu, Task task) {
    auto* combine = std::get_if<Combine>(&task.work);
    if (!combine || combine->kind != graph::Binary::Kind::Add || combine->rectify_second ||
        !is_plain_copy(relu) || relu.transposed || !relu.activation || relu.uses_table() ||
        task.is_broadcast(0) || task.is_broadcast(1))
        return std::nullopt;
    if (task.sources[0].buffer == relu.result.buffer) // only the second source has a ReLU
        std::swap(task.sources[0], task.sources[1]);
    const std::optional source = carried_over(task.sources[1], relu.result, relu.sources[0]);
    if (!source || task.sources[0].buffer == relu.result.buffer)
        return std::nullopt;
    task.sources[1] = *source;
    combine->rectify_second = true;
    return task;
}

} // namespace

void absorb_copies(Chain& chain) {
    std::vector<int64_t> users(chain.buffers.size());
    for (const Task& task : chain.tasks)
        for (const BufferId buffer : task.buffers())
            ++users[buffer];
    const auto merge = [&](const Task& first, const Task& second) -> std::optional<Task> {
        const BufferId link = first.result.buffer;
        if (chain.buffers[link].kind != Buffer::Kind::Scratch || users[link] != 2)
            return std::nullopt;
        std::optional<Task> merged = with_result_of(first, second);
        if (!merged)
            merged = with_relu_of(first, second);
        return merged && is_attested(*merged) ? merged : std::nullopt;
    };
    for (Task& task : std::exchange(chain.tasks, {})) {
        std::optional merged = chain.tasks.empty() ? std::nullopt : merge(chain.tasks.back(), task);
        if (merged)
            chain.tasks.back() = std::move(*merged);
        else
            chain.tasks.push_back(std::move(task));
    }
}

} // namespace ane::schedule
