// SPDX-License-Identifier: MIT
#include "compiler/schedule/l2_space.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace ane::schedule {
namespace {

/// Keeps `ranges` sorted, and merges those that touch.
void unite(std::vector<Range>& ranges, Range added) {
    const auto first = std::ranges::lower_bound(ranges, added.start, {}, &Range::end);
    const auto last = std::ranges::upper_bound(ranges, added.end, {}, &Range::start);
    if (first != last)
        added = {std::min(added.start, first->start), std::max(added.end, std::prev(last)->end)};
    ranges.insert(ranges.erase(first, last), added);
}

} // namespace

L2Space::L2Space(size_t tasks) : leaves_(std::bit_ceil(tasks)), nodes_(2 * leaves_) {}

template <typename Visit>
void L2Space::descend(Range tasks, size_t node, Range run, const Visit& visit) const {
    if (run.end <= tasks.start || tasks.end <= run.start)
        return;
    const bool is_covered = tasks.start <= run.start && run.end <= tasks.end;
    visit(node, is_covered);
    if (is_covered)
        return;
    const int64_t middle = std::midpoint(run.start, run.end);
    descend(tasks, 2 * node, {run.start, middle}, visit);
    descend(tasks, 2 * node + 1, {middle, run.end}, visit);
}

int64_t L2Space::lowest_gap(std::span<const Claim> claims) const {
    std::vector<Range> barred;
    for (const Claim& claim : claims) {
        descend(claim.tasks, 1, {0, int64_t(leaves_)}, [&](size_t node, bool is_covered) {
            for (const Range taken : is_covered ? nodes_[node].sometimes : nodes_[node].always)
                if (taken.end > claim.bytes.start)
                    unite(barred, {taken.start - claim.bytes.end + ANE_L2_ALIGNMENT,
                                   taken.end - claim.bytes.start});
        });
    }
    return barred.empty() || barred[0].start > 0 ? 0 : barred[0].end;
}

void L2Space::take(std::span<const Claim> claims, int64_t address) {
    for (const Claim& claim : claims) {
        const Range taken = {address + claim.bytes.start, address + claim.bytes.end};
        descend(claim.tasks, 1, {0, int64_t(leaves_)}, [&](size_t node, bool is_covered) {
            unite(nodes_[node].sometimes, taken);
            if (is_covered)
                unite(nodes_[node].always, taken);
        });
    }
}

void L2Space::free_all() {
    for (Node& node : nodes_) {
        node.always.clear();
        node.sometimes.clear();
    }
}

int64_t L2Space::floor_at(size_t task) const {
    int64_t floor = 0;
    for (size_t node = leaves_ + task; node > 0; node /= 2)
        if (!nodes_[node].always.empty())
            floor = std::max(floor, nodes_[node].always.back().end);
    return floor;
}

std::optional<size_t> L2Space::first_needing_more(Range tasks, int64_t room) const {
    size_t found = 0;
    descend(tasks, 1, {0, int64_t(leaves_)}, [&](size_t node, bool is_covered) {
        if (found == 0 && is_covered && nodes_[node].need > room)
            found = node;
    });
    if (found == 0)
        return std::nullopt;
    while (found < leaves_)
        found = 2 * found + (nodes_[2 * found].need > room ? 0 : 1);
    return found - leaves_;
}

void L2Space::set_need(size_t task, int64_t bytes) {
    nodes_[leaves_ + task].need = bytes;
    for (size_t node = (leaves_ + task) / 2; node > 0; node /= 2)
        nodes_[node].need = std::max(nodes_[2 * node].need, nodes_[2 * node + 1].need);
}

} // namespace ane::schedule
