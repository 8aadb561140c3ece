// SPDX-License-Identifier: MIT
#include "compiler/schedule/order.hpp"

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

/// The bytes beyond half of L2, summed over the tasks. The other half is for bands and tiles.
double crowding(const Survey& survey, const Tasks& order) {
    std::vector<size_t> last_use(survey.tensors.size());
    for (size_t position = 0; position < order.size(); ++position)
        for (const Operand operand : operands_of(survey.chain.tasks[order[position]]))
            last_use[view_of(survey.chain.tasks[order[position]], operand).buffer] = position;
    std::vector<bool> is_born(last_use.size());
    std::vector<int64_t> dying(order.size());
    int64_t live = 0;
    double sum = 0;
    for (size_t position = 0; position < order.size(); ++position) {
        if (const BufferId born = survey.chain.tasks[order[position]].result.buffer;
            !is_born[born]) {
            is_born[born] = true;
            live += survey.tensors[born].l2_bytes;
            dying[last_use[born]] += survey.tensors[born].l2_bytes;
        }
        sum += double(std::max<int64_t>(0, live - ANE_L2_BYTES / 2));
        live -= dying[position];
    }
    return sum;
}

} // namespace

void order_by_live_memory(Chain& chain) {
    const Survey survey(chain);
    Tasks given(chain.tasks.size());
    std::iota(given.begin(), given.end(), 0);
    const double as_given = crowding(survey, given);
    if (as_given == 0)
        return;
    const Tasks order = order_by_demand(find_hazards(survey));
    if (crowding(survey, order) >= as_given)
        return;
    std::vector<Task> tasks = std::exchange(chain.tasks, {});
    for (const size_t task : order)
        chain.tasks.push_back(std::move(tasks[task]));
}

} // namespace ane::schedule
