// SPDX-License-Identifier: MIT
#include "compiler/schedule/attest.hpp"

#include "compiler/schedule/rebuild.hpp"
#include "compiler/schedule/temporaries.hpp"
#include "compiler/target/cores.hpp"
#include "compiler/target/cost.hpp"
#include "compiler/target/evidence.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace ane::schedule {

using namespace target;

namespace {

/// A temporary up to this size can expect to stay in L2.
constexpr int64_t likely_resident_bytes = ANE_L2_BYTES / 2;

struct Change {
    bool transposition; ///< Turn it off, or on.
    bool stages;        ///< Hand the scale and the activation on.
};

/// The task with this change, and the copy that makes up for it.
std::array<Task, 2> changed(Task task, Change change) {
    Task copy = {.work = Copy{}, .result = task.result, .layer = task.layer};
    if (change.stages) {
        copy.activation = std::exchange(task.activation, std::nullopt);
        if (auto* conv = std::get_if<Convolution>(&task.work))
            copy.work = Copy{std::exchange(conv->scale, 1)};
    }
    task.transposed = task.transposed != change.transposition;
    copy.transposed = change.transposition;
    const View between = packed_view(task.stored_result().sizes);
    copy.sources = {between};
    task.result = task.transposed ? between.swapped() : between;
    if (task.transposed)
        copy.result = copy.result.swapped();
    return {task, copy};
}

/// Attested tasks that do the work of this one, which is not; none if its window is the guess.
std::vector<Task> attested_parts(const Task& task) {
    for (const Change change : {Change{false, true}, Change{true, false}, Change{true, true}}) {
        const auto [first, copy] = changed(task, change);
        // Only a mean square is attested with a transposed result and not without.
        const auto* reduction = std::get_if<Reduction>(&task.work);
        const bool is_mean_square = reduction && reduction->kind == graph::Reduce::Kind::MeanSquare;
        const bool needless = first.transposed && !task.transposed && !is_mean_square;
        if (!needless && is_attested(first) && is_attested(copy))
            return {first, copy};
    }
    return {};
}

double seconds_of(const Chain& chain, const Task& task) {
    const PerAxis& extent = task.extent();
    double multiply_adds = std::reduce(extent.begin(), extent.end(), 1.0, std::multiplies());
    double bytes = 0;
    if (const Convolution* conv = task.convolution()) {
        const auto terms = double((conv->depthwise ? 1 : task.sources[0].sizes[Channel]) *
                                  conv->rows.taps * conv->columns.taps);
        multiply_adds *= terms;
        bytes += double(extent[Batch] * total_stream_bytes(task));
    }
    std::vector<View> views = task.sources;
    views.push_back(task.stored_result());
    for (const View& view : views) {
        const bool temporary =
            view.buffer == pending || chain.buffers[view.buffer].kind == Buffer::Kind::Scratch;
        if (!temporary || packed_bytes(view.sizes) > likely_resident_bytes)
            bytes += double(packed_bytes(view.sizes));
    }
    return modelled_seconds(multiply_adds, bytes);
}

/// A result of one channel and one column lies alike either way, so it takes the attested way.
void transpose_if_free(Task& task) {
    if (task.result.sizes[Channel] > 1 || task.result.sizes[Column] > 1 || is_attested(task))
        return;
    task.transposed = !task.transposed;
    if (!is_attested(task))
        task.transposed = !task.transposed;
}

struct Split {
    size_t task = 0;
    std::vector<Task> parts; ///< A task and a copy.
    double added_seconds = 0;
};

} // namespace

void split_guesses(Chain& chain, bool all) {
    std::ranges::for_each(chain.tasks, transpose_if_free);
    std::vector<Split> splits;
    double budget = 0;
    for (size_t index = 0; index < chain.tasks.size(); ++index) {
        const Task& task = chain.tasks[index];
        budget += affordable_share * seconds_of(chain, task);
        if (is_attested(task))
            continue;
        Split split = {index, attested_parts(task), -seconds_of(chain, task)};
        for (const Task& part : split.parts)
            split.added_seconds += seconds_of(chain, part);
        if (!split.parts.empty())
            splits.push_back(std::move(split));
    }

    std::ranges::stable_sort(splits, {}, &Split::added_seconds);
    std::vector<std::vector<Task>> replacements(chain.tasks.size());
    for (Split& split : splits) {
        budget -= split.added_seconds;
        if (budget < 0 && !all)
            break;
        connect(chain, split.parts[0], split.parts[1]);
        replacements[split.task] = std::move(split.parts);
    }
    std::vector<Task> tasks = take_tasks(chain);
    for (size_t index = 0; index < tasks.size(); ++index) {
        if (replacements[index].empty())
            chain.add_task(std::move(tasks[index]));
        for (Task& part : replacements[index])
            chain.add_task(std::move(part));
    }
}

} // namespace ane::schedule
