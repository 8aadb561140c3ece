// SPDX-License-Identifier: MIT
#include "compiler/schedule/absorb.hpp"

#include "compiler/schedule/rebuild.hpp"
#include "compiler/target/cores.hpp"
#include "compiler/target/evidence.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace ane::schedule {

using namespace target;

namespace {

constexpr std::array all_axes = {Batch, Group, Channel, Row, Column};

/// If `written` and `read` cover the same elements: `written`'s axes, with the place and strides
/// that `counterpart`, which is walked in step with `read`, has along them.
std::optional<View> carried_over(const View& written, const View& read, const View& counterpart) {
    const auto count = [](const View& view) {
        return std::reduce(view.sizes.begin(), view.sizes.end(), int64_t{1}, std::multiplies());
    };
    if (written.buffer != read.buffer || written.offset != read.offset ||
        count(written) != count(read))
        return std::nullopt;
    View view = {counterpart.buffer, counterpart.offset, written.sizes};
    PerAxis room = read.sizes; // several axes may lie within one
    for (const Axis axis : all_axes) {
        if (written.sizes[axis] == 1)
            continue;
        const int64_t stride = written.strides[axis];
        const int64_t reach = (written.sizes[axis] - 1) * stride;
        const auto* outer = std::ranges::find_if(all_axes, [&](Axis other) {
            return reach < room[other] * read.strides[other] && stride % read.strides[other] == 0;
        });
        if (outer == all_axes.end())
            return std::nullopt;
        room[*outer] -= reach / read.strides[*outer];
        view.strides[axis] = stride / read.strides[*outer] * counterpart.strides[*outer];
        if (view.strides[axis] != element_bytes && view.strides[axis] % ANE_DMA_ALIGNMENT != 0)
            return std::nullopt;
    }
    return view;
}

bool is_adjacent(const View& view, Axis axis) {
    return view.sizes[axis] > 1 && view.strides[axis] == element_bytes;
}

bool is_plain_copy(const Task& task) {
    const auto* planar = std::get_if<ByScalar>(&task.work);
    const bool adds_nothing = planar && planar->kind == graph::Binary::Kind::Add &&
                              planar->scalar == 0 && !task.activation;
    return (task.is<Copy>() || adds_nothing) && task.post_scale() == 1 &&
           task.result.interleave == 1;
}

/// A transposed result can be cut only every 32 channels, which may be too many.
bool may_need_fine_cut(Task task) {
    const Convolution* conv = task.convolution();
    if (task.is_planar() || (conv && conv->depthwise))
        return true;
    // Cuts take even streams to be a little longer than they are.
    if (conv && !conv->stored_before && task.result.sizes[Group] == 1)
        task.result.sizes[Channel] = std::min(task.result.sizes[Channel], 4 * column_alignment);
    return longest_stream_bytes(task) > stream_limit(task);
}

/// The copy with as few axes as its strides allow.
Task with_merged_axes(Task copy) {
    const std::array views = {copy.sources.data(), &copy.result};
    for (const Axis inner : all_axes) {
        for (const Axis outer : all_axes) {
            const auto follows = [&](const View* view) {
                return view->sizes[inner] > 1 && view->sizes[outer] > 1 &&
                       view->strides[outer] == view->sizes[inner] * view->strides[inner];
            };
            if (std::ranges::all_of(views, follows))
                for (View* view : views)
                    view->sizes[inner] *= std::exchange(view->sizes[outer], 1);
        }
    }
    return copy;
}

/// Planar work with its channels dealt into so many groups, if they can be.
Task in_groups(Task task, int64_t groups) {
    const int64_t channels = task.result.sizes[Channel];
    const auto is_whole = [&](const View& view) { return view.sizes[Channel] == channels; };
    if (!task.is_planar() || task.transposed || task.result.sizes[Group] > 1 ||
        channels % groups != 0 || !std::ranges::all_of(task.sources, is_whole))
        return task;
    const auto deal = [&](View& view) {
        view.sizes[Group] = groups;
        view.sizes[Channel] /= groups;
        view.strides[Group] = view.sizes[Channel] * view.strides[Channel];
    };
    std::ranges::for_each(task.sources, deal);
    deal(task.result);
    return task;
}

/// The task, writing where the copy does.
std::optional<Task> redirected(Task task, const Task& copy) {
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
    return task.transposed && may_need_fine_cut(task) ? std::nullopt : std::optional(task);
}

/// The two may walk the same elements along different axes.
std::optional<Task> with_result_of(const Task& task, const Task& copy) {
    if (!is_plain_copy(copy) || copy.activation || task.buffers().contains(copy.result.buffer) ||
        task.result.interleave > 1)
        return std::nullopt;
    const Task simple = with_merged_axes(copy);
    if (std::optional merged = redirected(task, simple))
        return merged;
    return redirected(in_groups(task, simple.result.sizes[Group]), simple);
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
    const auto is_link = [&](BufferId buffer) {
        return chain.buffers[buffer].kind == Buffer::Kind::Scratch && users[buffer] == 2;
    };
    std::vector<size_t> last_readers(chain.buffers.size());
    std::vector<size_t> last_writers(chain.buffers.size());
    const auto note = [&](size_t index) {
        const Task& task = chain.tasks[index];
        for (const View& source : task.sources)
            last_readers[source.buffer] = std::max(last_readers[source.buffer], index);
        last_writers[task.result.buffer] = index;
    };
    const auto replace = [&](size_t index, std::optional<Task> merged) {
        if (!merged || !is_attested(*merged))
            return false;
        chain.tasks[index] = std::move(*merged);
        note(index);
        return true;
    };
    const auto absorb = [&](const Task& task) {
        const BufferId source = task.sources[0].buffer;
        const size_t writer = last_writers[source];
        // Only a state is overwritten, so any other result may be written early.
        const bool can_be_early = chain.buffers[task.result.buffer].kind != Buffer::Kind::State ||
                                  last_readers[task.result.buffer] <= writer;
        if (is_link(source) && can_be_early &&
            replace(writer, with_result_of(chain.tasks[writer], task)))
            return true;
        return is_link(chain.tasks.back().result.buffer) &&
               replace(chain.tasks.size() - 1, with_relu_of(chain.tasks.back(), task));
    };
    for (Task& task : take_tasks(chain)) {
        if (!chain.tasks.empty() && absorb(task))
            continue;
        chain.tasks.push_back(std::move(task));
        note(chain.tasks.size() - 1);
    }
}

} // namespace ane::schedule
