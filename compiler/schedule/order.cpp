// SPDX-License-Identifier: MIT
#include "compiler/schedule/order.hpp"

#include "compiler/schedule/rebuild.hpp"
#include "compiler/schedule/survey.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace ane::schedule {

using namespace target;

namespace {

/// Positions in the chain.
using Tasks = std::vector<size_t>;

/// Beyond this, a buffer's writers keep their order, and are not compared with every access.
constexpr size_t most_writers_compared = 64;

void add_hazards_by_box(std::vector<Tasks>& awaited, const Accesses& accesses,
                        std::span<const Box> boxes) {
    for (size_t write = 0; write < accesses.size(); ++write) {
        for (size_t other = 0; accesses[write].writes() && other < accesses.size(); ++other) {
            const auto [earlier, later] = std::minmax(accesses[write].task, accesses[other].task);
            if (earlier != later && meet(boxes[write], boxes[other]))
                awaited[later].push_back(earlier);
        }
    }
}

void add_hazards_in_order(std::vector<Tasks>& awaited, const Accesses& accesses) {
    for (size_t i = 0, last_write = 0; i < accesses.size(); ++i) {
        const size_t end = accesses[i].writes() ? i : last_write + 1;
        for (size_t earlier = last_write; earlier < end; ++earlier)
            if (accesses[earlier].task != accesses[i].task)
                awaited[accesses[i].task].push_back(accesses[earlier].task);
        if (accesses[i].writes())
            last_write = i;
    }
}

/// For each task, those that must run before it.
std::vector<Tasks> find_hazards(const Survey& survey) {
    std::vector<Tasks> awaited(survey.chain.tasks.size());
    for (const Accesses& accesses : find_accesses(survey.chain)) {
        const size_t writers = std::ranges::count_if(accesses, &Access::writes);
        if (writers > most_writers_compared)
            add_hazards_in_order(awaited, accesses);
        else if (writers > 0)
            add_hazards_by_box(awaited, accesses,
                               boxes_of(accesses, survey.digits[accesses[0].view.buffer]));
    }
    return awaited;
}

/// Runs a task only when a final result needs it. The nearest results are finished first, and of a
/// task's operands the one with the longest history, so that the others do not wait in memory.
Tasks order_by_demand(std::vector<Tasks> awaited) {
    std::vector<size_t> depths(awaited.size());
    std::vector<bool> is_awaited(awaited.size());
    for (size_t task = 0; task < awaited.size(); ++task) {
        for (const size_t earlier : awaited[task]) {
            depths[task] = std::max(depths[task], depths[earlier] + 1);
            is_awaited[earlier] = true;
        }
        std::ranges::sort(awaited[task], {},
                          [&](size_t each) { return std::pair(depths[each], ~each); });
    }
    Tasks stack, order;
    for (size_t task = 0; task < awaited.size(); ++task)
        if (!is_awaited[task])
            stack.push_back(task);
    std::ranges::sort(stack, std::greater(),
                      [&](size_t each) { return std::pair(depths[each], each); });
    std::vector<bool> is_visited(awaited.size());
    while (!stack.empty()) {
        Tasks& remaining = awaited[stack.back()];
        if (remaining.empty()) {
            order.push_back(stack.back());
            stack.pop_back();
            continue;
        }
        if (!is_visited[remaining.back()])
            stack.push_back(remaining.back());
        is_visited[remaining.back()] = true;
        remaining.pop_back();
    }
    return order;
}

/// Follows a branch as far as it can go, the one nearest to its end first, so that a detector's
/// head is finished while the trunk waits. Tasks that wait for none run only when they are needed.
Tasks order_by_branch(const std::vector<Tasks>& awaited) {
    std::vector<Tasks> waiting(awaited.size());
    std::vector<size_t> heights(awaited.size()), missing(awaited.size());
    for (size_t task = awaited.size(); task-- > 0;) {
        for (const size_t earlier : awaited[task]) {
            heights[earlier] = std::max(heights[earlier], heights[task] + 1);
            if (!awaited[earlier].empty()) {
                waiting[earlier].push_back(task);
                ++missing[task];
            }
        }
    }
    Tasks order, stack;
    std::vector<bool> is_done(awaited.size());
    const auto run = [&](size_t task) {
        if (!is_done[task])
            order.push_back(task);
        is_done[task] = true;
    };
    for (size_t next = 0; next < awaited.size(); ++next) {
        if (!is_done[next] && !awaited[next].empty())
            stack.push_back(next);
        while (!stack.empty()) {
            const size_t task = stack.back();
            stack.pop_back();
            std::ranges::for_each(awaited[task], run);
            run(task);
            std::ranges::stable_sort(waiting[task], std::greater(),
                                     [&](size_t each) { return heights[each]; });
            for (const size_t later : waiting[task])
                if (--missing[later] == 0)
                    stack.push_back(later);
        }
    }
    for (size_t task = 0; task < awaited.size(); ++task)
        run(task);
    return order;
}

/// For each position, the live bytes beyond half of L2. The other half is for bands and tiles.
std::vector<int64_t> crowding(const Survey& survey, const Tasks& order) {
    std::vector<size_t> last_use(survey.tensors.size());
    for (size_t position = 0; position < order.size(); ++position)
        for (const Operand operand : operands_of(survey.chain.tasks[order[position]]))
            last_use[view_of(survey.chain.tasks[order[position]], operand).buffer] = position;
    std::vector<bool> is_born(last_use.size());
    std::vector<int64_t> dying(order.size()), excess;
    int64_t live = 0;
    for (size_t position = 0; position < order.size(); ++position) {
        if (const BufferId born = survey.chain.tasks[order[position]].result.buffer;
            !is_born[born]) {
            is_born[born] = true;
            live += survey.tensors[born].l2_bytes;
            dying[last_use[born]] += survey.tensors[born].l2_bytes;
        }
        excess.push_back(std::max<int64_t>(0, live - ANE_L2_BYTES / 2));
        live -= dying[position];
    }
    return excess;
}

/// Between two places at which both orders have run the same tasks, either can be taken.
void take_better_stretches(const Survey& survey, Tasks& order, const Tasks& rival) {
    const std::vector ours = crowding(survey, order);
    const std::vector theirs = crowding(survey, rival);
    Tasks positions(order.size());
    for (size_t position = 0; position < order.size(); ++position)
        positions[order[position]] = position;
    double gain = 0;
    for (size_t first = 0, position = 0, furthest = 0; position < order.size(); ++position) {
        gain += double(ours[position] - theirs[position]);
        furthest = std::max(furthest, positions[rival[position]]);
        for (; furthest == position && first <= position; ++first)
            if (gain > 0)
                order[first] = rival[first];
        if (furthest == position)
            gain = 0;
    }
}

} // namespace

void order_by_live_memory(Chain& chain) {
    const Survey survey(chain);
    if (survey.peak_bytes() <= ANE_L2_BYTES / 2)
        return;
    const std::vector<Tasks> awaited = find_hazards(survey);
    Tasks order(chain.tasks.size());
    std::iota(order.begin(), order.end(), 0);
    take_better_stretches(survey, order, order_by_demand(awaited));
    take_better_stretches(survey, order, order_by_branch(awaited));
    std::vector<Task> tasks = take_tasks(chain);
    for (const size_t task : order)
        chain.tasks.push_back(std::move(tasks[task]));
}

} // namespace ane::schedule
