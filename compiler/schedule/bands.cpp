// SPDX-License-Identifier: MIT
#include "compiler/schedule/bands.hpp"

#include "compiler/schedule/cut.hpp"
#include "compiler/schedule/leftovers.hpp"
#include "compiler/schedule/sweep.hpp"
#include "compiler/support/arithmetic.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace ane::schedule {

using namespace target;

namespace {

struct Touch {
    size_t member;
    bool writes;
    Box box;
    std::optional<Sweep> sweep;
};

/// The later access has to wait for the steps of the earlier one that reach into it.
struct Hazard {
    Touch earlier, later;
};

struct Member {
    const Task* task;
    std::optional<Axis> axis;
    int64_t steps = 1;
    int64_t granule = 1;
    std::vector<Hazard> hazards; ///< With earlier members.
    bool is_awaited = false;
};

/// Without a sweep, an access is one step over the whole of its box.
Sweep along(const Touch& touch, size_t digit) {
    if (touch.sweep && touch.sweep->digit == digit)
        return *touch.sweep;
    return {digit, touch.box[digit].start, 0, touch.box[digit].size()};
}

/// How many of its `steps` the earlier task must have run before the later one has run `done`.
int64_t steps_needed(const Hazard& hazard, int64_t steps, int64_t done) {
    if (done == 0)
        return 0;
    if (!hazard.earlier.sweep && !hazard.later.sweep)
        return steps;
    const size_t digit = hazard.earlier.sweep.value_or(hazard.later.sweep.value_or(Sweep{})).digit;
    const Sweep earlier = along(hazard.earlier, digit);
    const Sweep later = along(hazard.later, digit);
    const int64_t reach = later.start + (done - 1) * later.stride + later.span - earlier.start;
    if (reach <= 0)
        return 0;
    return earlier.stride == 0 ? steps : std::min(steps, ceil_div(reach, earlier.stride));
}

std::vector<Member> members_of(const Chain& chain, std::span<const Digits> digits,
                               const Partition& partition) {
    std::vector<Member> members;
    std::map<BufferId, std::vector<Touch>> touches;
    for (const std::optional<Axis> axis : partition.axes) {
        const size_t index = members.size();
        const Task& task = chain.tasks[partition.first_task + index];
        Member member = {&task, axis};
        if (axis) {
            member.steps = task.result.sizes[*axis];
            member.granule = granule(task, *axis);
        }
        for (const Operand operand : operands_of(task)) {
            const View& view = view_of(task, operand);
            const Digits& of_buffer = digits[view.buffer];
            const Touch touch = {index, operand == Result, of_buffer.box_of(view),
                                 sweep_of(task, operand, axis, of_buffer)};
            for (const Touch& earlier : touches[view.buffer]) {
                if (earlier.member != index && (earlier.writes || touch.writes) &&
                    meet(earlier.box, touch.box)) {
                    member.hazards.push_back({earlier, touch});
                    members[earlier.member].is_awaited = true;
                }
            }
            touches[view.buffer].push_back(touch);
        }
        members.push_back(std::move(member));
    }
    return members;
}

/// The steps that each member has run once those that nobody waits for have done this share.
std::vector<int64_t> progress_at(std::span<const Member> members, double share) {
    std::vector<int64_t> progress(members.size());
    for (size_t index = members.size(); index-- > 0;) {
        const Member& member = members[index];
        int64_t& done = progress[index];
        if (!member.is_awaited || share >= 1) {
            const double steps = std::floor(std::max(share, 0.0) * double(member.steps) + 1e-6);
            done = share >= 1 ? member.steps : align_down(int64_t(steps), member.granule);
        }
        done = std::min(member.steps, align_up(done, member.granule));
        for (const Hazard& hazard : member.hazards) {
            const size_t earlier = hazard.earlier.member;
            progress[earlier] =
                std::max(progress[earlier], steps_needed(hazard, members[earlier].steps, done));
        }
    }
    return progress;
}

std::vector<Piece> bands_of(std::span<const Member> members, const Partition& partition) {
    std::vector<Piece> pieces;
    std::vector<int64_t> before(members.size());
    for (int64_t band = 1; band <= partition.bands; ++band) {
        const std::vector after = progress_at(
            members, band == partition.bands ? 1 : double(band) * partition.share - partition.lead);
        for (size_t index = 0; index < members.size(); ++index) {
            const Member& member = members[index];
            if (const int64_t steps = after[index] - before[index]; steps > 0)
                pieces.push_back({partition.first_task + index, band,
                                  member.axis
                                      ? piece_of(*member.task, *member.axis, before[index], steps)
                                      : *member.task});
        }
        before = after;
    }
    return pieces;
}

} // namespace

Banded run_in_bands(const Chain& chain, std::span<const Digits> digits,
                    std::span<const Partition> partitions) {
    Banded banded = {.originals = std::vector<BufferId>(chain.buffers.size())};
    std::iota(banded.originals.begin(), banded.originals.end(), 0);
    banded.pieces.reserve(chain.tasks.size());
    size_t next = 0;
    const auto add_whole_tasks = [&](size_t end) {
        for (; next < end; ++next)
            banded.pieces.push_back({next, 0, chain.tasks[next]});
    };
    for (const Partition& partition : partitions) {
        add_whole_tasks(partition.first_task);
        std::vector<Piece> pieces = bands_of(members_of(chain, digits, partition), partition);
        if (!partition.copied.empty())
            pieces = copy_leftovers(std::move(pieces), partition.copied, digits, banded);
        std::ranges::move(pieces, std::back_inserter(banded.pieces));
        next += partition.axes.size();
    }
    add_whole_tasks(chain.tasks.size());
    return banded;
}

} // namespace ane::schedule
