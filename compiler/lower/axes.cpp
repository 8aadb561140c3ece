// SPDX-License-Identifier: MIT
#include "compiler/lower/axes.hpp"

#include <algorithm>
#include <tuple>

namespace ane::lower {
namespace {

using namespace target;

/// One logical axis, as each operand steps along it: the sources, then the result.
struct Dimension {
    int64_t size = 1;
    std::vector<int64_t> strides; ///< 0 for an operand that is broadcast or reduced along it.
};

Dimension dimension_of(std::span<const Layout> operands, int64_t axis) {
    Dimension dimension;
    for (const Layout& operand : operands) {
        dimension.size = std::max(dimension.size, operand.shape[axis]);
        dimension.strides.push_back(operand.shape[axis] > 1 ? operand.strides[axis] : 0);
    }
    return dimension;
}

View& operand_view(Task& task, size_t operand) {
    return operand < task.sources.size() ? task.sources[operand] : task.result;
}

void assign(Task& task, Axis axis, const Dimension& dimension) {
    for (size_t operand = 0; operand < dimension.strides.size(); ++operand) {
        View& view = operand_view(task, operand);
        view.sizes[axis] = dimension.strides[operand] != 0 ? dimension.size : 1;
        view.strides[axis] = dimension.strides[operand];
    }
}

bool merge_one_pair(std::vector<Dimension>& dimensions) {
    for (auto outer = dimensions.begin(); outer != dimensions.end(); ++outer) {
        for (Dimension& inner : dimensions) {
            const auto follows = [&](int64_t a, int64_t b) { return a == b * inner.size; };
            if (&inner != &*outer && std::ranges::equal(outer->strides, inner.strides, follows)) {
                inner.size *= outer->size;
                dimensions.erase(outer);
                return true;
            }
        }
    }
    return false;
}

/// Broadcasts are attested along channels, and for the second source along rows.
bool can_walk(Axis axis, const Dimension& dimension) {
    const bool first_broadcast = dimension.strides[0] == 0;
    const bool any_broadcast = std::ranges::count(dimension.strides, 0) > 0;
    return !any_broadcast || axis == Channel || (axis == Row && !first_broadcast);
}

/// Which dimension each of Group, Channel and Row takes; `none` leaves the axis at size 1.
using Choice = std::array<int64_t, 3>;
constexpr int64_t none = -1;
constexpr std::array<Axis, 3> choosable = {Group, Channel, Row};

/// Prefers the fewest passes, then channels (they spread over the cores), then the logical order.
auto merit(const Choice& choice, std::span<const Dimension> dimensions) {
    int64_t covered = 1;
    std::vector<int64_t> taken;
    for (const int64_t index : choice) {
        if (index != none) {
            covered *= dimensions[index].size;
            taken.push_back(index);
        }
    }
    return std::tuple(covered, choice[1] != none, choice[2] != none, std::ranges::is_sorted(taken));
}

Choice best_choice(std::span<const Dimension> dimensions, const std::array<bool, 3>& free,
                   Choice choice = {none, none, none}, size_t slot = 0) {
    if (slot == choice.size())
        return choice;
    Choice best = best_choice(dimensions, free, choice, slot + 1);
    for (int64_t index = 0; free.at(slot) && index < std::ssize(dimensions); ++index) {
        if (std::ranges::count(choice, index) > 0 ||
            !can_walk(choosable.at(slot), dimensions[index]))
            continue;
        choice.at(slot) = index;
        const Choice candidate = best_choice(dimensions, free, choice, slot + 1);
        if (merit(candidate, dimensions) > merit(best, dimensions))
            best = candidate;
    }
    return best;
}

/// The last dimension becomes the batch, and each step of the others a task.
void add_repeated(Chain& chain, Task task, std::span<const Dimension> dimensions) {
    if (dimensions.size() <= 1) {
        if (!dimensions.empty())
            assign(task, Batch, dimensions[0]);
        chain.add_task(std::move(task));
        return;
    }
    for (int64_t step = 0; step < dimensions[0].size; ++step) {
        add_repeated(chain, task, dimensions.subspan(1));
        for (size_t operand = 0; operand <= task.sources.size(); ++operand)
            operand_view(task, operand).offset += dimensions[0].strides[operand];
    }
}

} // namespace

void add_over_all_axes(Chain& chain, Task task, std::vector<Layout> sources, const Layout& result) {
    Lane lane = no_lane;
    for (const Layout& source : sources) {
        lane = std::max(lane, source.lane());
        task.sources.push_back({source.buffer, source.offset});
    }
    task.result = {result.buffer, result.offset};
    const bool reduces = task.is<Reduction>();
    task.transposed = result.lane() != (reduces ? no_lane : lane);

    std::vector<Layout> operands = std::move(sources);
    operands.push_back(result);
    std::vector<Dimension> rest;
    for (int64_t axis = 0; axis < std::ssize(result.shape); ++axis) {
        const Dimension dimension = dimension_of(operands, axis);
        if (axis == lane)
            assign(task, Column, dimension);
        else if (axis == result.lane())
            assign(task, Channel, dimension);
        else if (dimension.size > result.shape[axis])
            assign(task, reduces ? Row : Channel, dimension);
        else if (dimension.size > 1)
            rest.push_back(dimension);
    }

    const std::array free = {true, !task.transposed && !task.is<ChannelMax>(), !reduces};
    while (std::ssize(rest) > std::ranges::count(free, true) && merge_one_pair(rest)) {
    }
    const Choice choice = best_choice(rest, free);
    for (size_t slot = 0; slot < choice.size(); ++slot) {
        if (choice.at(slot) != none) {
            assign(task, choosable.at(slot), rest[choice.at(slot)]);
            rest[choice.at(slot)].size = 1;
        }
    }
    std::erase_if(rest, [](const Dimension& dimension) { return dimension.size == 1; });
    add_repeated(chain, std::move(task), rest);
}

} // namespace ane::lower
