// SPDX-License-Identifier: MIT
#include "compiler/schedule/skips.hpp"

#include "compiler/schedule/rebuild.hpp"
#include "compiler/schedule/survey.hpp"
#include "compiler/schedule/temporaries.hpp"
#include "compiler/target/cores.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace ane::schedule {

using namespace target;

namespace {

/// More early parts than this would cost too many copies.
constexpr size_t most_parts = 4;

/// The access with which the late writes begin. The layers in between have more bytes of weights
/// than the early parts have, so a band that took them in would load more than it saves.
std::optional<size_t> find_gap(const Accesses& accesses, std::span<const int64_t> weights_before) {
    int64_t early_bytes = 0;
    size_t last_writer = accesses[0].task;
    for (size_t i = 0, parts = 0; i < accesses.size() && parts <= most_parts; ++i) {
        if (!accesses[i].writes())
            continue;
        if (early_bytes >= large_tensor_bytes && accesses[i - 1].task != accesses[i].task &&
            weights_before[accesses[i].task] - weights_before[last_writer + 1] > early_bytes / 2)
            return i;
        early_bytes += packed_bytes(accesses[i].view.sizes);
        last_writer = accesses[i].task;
        ++parts;
    }
    return std::nullopt;
}

/// Whether DMA's whole units would waste much less with channels as the adjacent elements.
bool is_denser_turned(const View& view) {
    return 4 * packed_bytes(view.swapped().sizes) <= 3 * packed_bytes(view.sizes);
}

/// Both views are as they lie in memory.
Task copy_of(const View& from, const View& to, bool turned, const std::string& layer) {
    return {.work = Copy{},
            .sources = {from},
            .result = turned ? to.swapped() : to,
            .transposed = turned,
            .layer = layer};
}

} // namespace

void separate_skips(Chain& chain) {
    std::vector<int64_t> weights_before = {0};
    for (const Task& task : chain.tasks)
        weights_before.push_back(weights_before.back() +
                                 (task.convolution() ? total_stream_bytes(task) : 0));
    std::multimap<size_t, Task> copies;
    for (const Accesses& accesses : find_accesses(chain)) {
        if (accesses.empty())
            continue;
        const BufferId whole = accesses[0].view.buffer;
        const int64_t bytes = chain.buffers[whole].bytes;
        const bool is_kernel = std::ranges::count(accesses, Kernel, &Access::operand) > 0;
        if (chain.buffers[whole].kind != Buffer::Kind::Scratch || bytes < ANE_L2_BYTES / 8 ||
            is_kernel)
            continue;
        const std::optional gap = find_gap(accesses, weights_before);
        if (!gap)
            continue;
        const std::span early = std::span(accesses).first(*gap);
        const BufferId fresh = chain.add_buffer(Buffer::Kind::Scratch, bytes);
        for (const Access& access : early) {
            Task& task = chain.tasks[access.task];
            view_of(task, access.operand).buffer = fresh;
            if (!access.writes())
                continue;
            View waiting = task.stored_result();
            bool turned = false;
            if (!early.back().writes()) {
                turned = is_denser_turned(waiting);
                waiting = packed_view((turned ? waiting.swapped() : waiting).sizes);
                waiting.buffer =
                    chain.add_buffer(Buffer::Kind::Scratch, packed_bytes(waiting.sizes));
                copies.emplace(early.back().task + 1,
                               copy_of(task.stored_result(), waiting, turned, task.layer));
            }
            copies.emplace(accesses[*gap].task, copy_of(waiting, access.view, turned, task.layer));
        }
    }
    std::vector<Task> tasks = take_tasks(chain);
    auto copy = copies.begin();
    for (size_t index = 0; index < tasks.size(); ++index) {
        for (; copy != copies.end() && copy->first == index; ++copy)
            chain.tasks.push_back(copy->second);
        chain.tasks.push_back(std::move(tasks[index]));
    }
}

} // namespace ane::schedule
