// SPDX-License-Identifier: MIT
#include "compiler/schedule/l2_space.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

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

std::optional<int64_t> L2Space::lowest_gap(std::span<const Claim> claims) const {
    std::vector<Range> barred;
    int64_t bytes = 0;
    for (const Claim& claim : claims) {
        bytes = std::max(bytes, claim.bytes.end);
        descend(claim.tasks, 1, {0, int64_t(leaves_)}, [&](size_t node, bool is_covered) {
            for (const Range taken : is_covered ? nodes_[node].sometimes : nodes_[node].always)
                if (taken.end > claim.bytes.start)
                    unite(barred, {taken.start - claim.bytes.end + ANE_L2_ALIGNMENT,
                                   taken.end - claim.bytes.start});
        });
    }
    const int64_t address = barred.empty() || barred[0].start > 0 ? 0 : barred[0].end;
    return address + bytes <= ANE_L2_BYTES ? std::optional(address) : std::nullopt;
}

std::optional<int64_t> L2Space::take(std::span<const Claim> claims) {
    const std::optional address = lowest_gap(claims);
    if (!address)
        return std::nullopt;
    for (const Claim& claim : claims) {
        const Range taken = {*address + claim.bytes.start, *address + claim.bytes.end};
        descend(claim.tasks, 1, {0, int64_t(leaves_)}, [&](size_t node, bool is_covered) {
            unite(nodes_[node].sometimes, taken);
            if (is_covered)
                unite(nodes_[node].always, taken);
        });
    }
    return address;
}

void L2Space::free_all() {
    for (Node& node : nodes_) {
        node.always.clear();
        node.sometimes.clear();
    }
}

Range L2Space::widest_gap(size_t task, Range own) const {
    std::vector<Range> taken = {{ANE_L2_BYTES, ANE_L2_BYTES}};
    for (size_t node = leaves_ + task; node > 0; node /= 2)
        for (const Range range : nodes_[node].always)
            unite(taken, range);
    std::vector<Range> gaps = {own};
    for (int64_t start = 0; const Range range : taken)
        unite(gaps, {std::exchange(start, range.end), range.start});
    return std::ranges::max(gaps, {}, &Range::size);
}

} // namespace ane::schedule
