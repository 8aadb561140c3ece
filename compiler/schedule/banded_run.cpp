// SPDX-License-Identifier: MIT
#include "compiler/schedule/banded_run.hpp"

#include "compiler/schedule/cut.hpp"
#include "compiler/schedule/temporaries.hpp"
#include "compiler/target/cost.hpp"
#include "compiler/target/tiling.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ane::schedule {

using namespace target;

namespace {

// Bounds of the search, which keep compilation linear in the number of layers.
constexpr size_t longest_run = 160;
constexpr size_t most_unbanded = 8;
constexpr size_t most_wholes = 8;

/// Two sweeps keep step if their lengths differ by no more than this share, as borders make them.
constexpr double length_tolerance = 0.25;

bool keep_step(double length, double other) {
    return std::abs(length - other) <= length_tolerance * std::max(length, other);
}

/// At the pace of a large plain copy.
double seconds_to_copy(int64_t bytes) {
    static const View sample = packed_view({1, 1, 64, 16, 128});
    static const double seconds =
        compute_seconds({.work = Copy{}, .sources = {sample}, .result = sample});
    return seconds * double(bytes) / double(packed_bytes(sample.sizes));
}

/// Narrower bands would leave the cores idle.
int64_t useful_granule(const Task& task, Axis axis) {
    if (task.convolution() && axis == Column)
        return int64_t{1} << ne_unit_log2;
    const bool deals = !task.is_planar() && axis == Channel;
    return std::max<int64_t>(granule(task, axis), deals ? ANE_CORE_COUNT : 1);
}

} // namespace

BandedRun::BandedRun(const Survey& survey, std::span<const TaskFacts> facts, size_t end,
                     const Dimensions& dimensions, RunKind kind)
    : survey_(survey), facts_(facts), end_(end), dimensions_(dimensions), kind_(kind) {}

bool BandedRun::grow() {
    if (first() == 0 || axes_.size() == longest_run || unbanded_ > most_unbanded ||
        demand_.wholes.size() > most_wholes || demand_.fixed_bytes > ANE_L2_BYTES)
        return false;
    axes_.emplace_back();
    chained_bytes_.push_back(0);
    const Task& task = survey_.chain.tasks[first()];
    const std::optional axis = axes_.back() = choose_axis(task, use_of(task.result.buffer));
    unbanded_ = axis ? 0 : unbanded_ + 1;
    const double lead = add_write(task, axis);
    for (const Operand operand : operands_of(task)) {
        if (operand != Result)
            add_read(task, operand, axis, lead);
        int64_t& tile_bytes = use_of(view_of(task, operand).buffer).whole.tile_bytes;
        tile_bytes = std::max(tile_bytes, facts_[first()].tile_bytes[operand]);
    }
    tile_bytes_ = std::max(tile_bytes_, fixed_tile_bytes(survey_, task, facts_[first()]));
    if (axis)
        add_price(task, *axis);
    demand_.lead = std::max(demand_.lead, lead);
    close(task);
    summarize();
    return true;
}

BandedRun::Use& BandedRun::use_of(BufferId buffer) {
    const auto found =
        std::ranges::find(uses_, buffer, [](const Use& use) { return use.whole.buffer; });
    return found != uses_.end() ? *found : uses_.emplace_back(Use{.whole = {buffer}});
}

/// A task follows those that read its result. If there are none, it follows the dimension.
std::optional<Axis> BandedRun::choose_axis(const Task& task, const Use& result) const {
    std::optional<Axis> best;
    for (const Axis axis : all_axes) {
        if (!can_band(task, axis))
            continue;
        const int64_t steps = task.result.sizes[axis];
        bool follows = dimensions_[first()][axis] == kind_.dimension;
        if (result.is_read) {
            const auto sweep = sweep_of(task, Result, axis, survey_.digits[task.result.buffer]);
            follows = result.is_swept && sweep && sweep->digit == result.digit &&
                      keep_step(double(steps * sweep->stride), result.length);
        }
        if (follows && (!best || steps > task.result.sizes[*best]))
            best = axis;
    }
    return best;
}

/// A few rows at either end leave the rest to be swept.
bool BandedRun::is_border(const View& view, const Use& use) const {
    const Range range = survey_.digits[view.buffer].box_of(view)[use.digit];
    return double(range.size()) <= length_tolerance * use.length;
}

/// Returns the share of its axis by which the task has to be ahead of the last one.
double BandedRun::add_write(const Task& task, std::optional<Axis> axis) {
    Use& use = use_of(task.result.buffer);
    const Digits& digits = survey_.digits[task.result.buffer];
    const std::optional sweep = sweep_of(task, Result, axis, digits);
    const TensorFacts& facts = survey_.tensors[task.result.buffer];
    use.whole.fills =
        facts.tasks.start == int64_t(first()) && sweep && sweep->digit == facts.outer_digit;
    use.whole.drains = false;
    if (!use.is_read)
        return 0;
    if (axis && sweep)
        return std::max(0.0, (use.front - double(sweep->start)) /
                                 double(task.result.sizes[*axis] * sweep->stride));
    use.is_swept &= is_border(task.result, use);
    return 0;
}

void BandedRun::add_read(const Task& task, Operand operand, std::optional<Axis> axis, double lead) {
    const View& view = view_of(task, operand);
    Use& use = use_of(view.buffer);
    if (!axis && use.is_read && view.buffer == task.result.buffer && is_border(view, use))
        return;
    const bool was_read = std::exchange(use.is_read, true);
    const std::optional sweep = sweep_of(task, operand, axis, survey_.digits[view.buffer]);
    double& price = survey_.tensors[view.buffer].l2_bytes == 0 ? demand_.price_per_band
                                                               : use.whole.price_per_band;
    if (axis && operand != Kernel && task.is_broadcast(operand))
        price += seconds_per_task;
    if (!axis || !sweep) {
        use.is_swept = use.whole.drains = false;
        if (axis && operand != Kernel)
            price += price_of_traffic(packed_bytes(view.sizes));
        return;
    }
    const auto length = double(task.result.sizes[*axis] * sweep->stride);
    const int64_t overlap = std::max<int64_t>(0, sweep->span - sweep->stride);
    price += price_of_traffic(packed_bytes(view.sizes)) * double(overlap) / length;
    const double back = double(sweep->start) + lead * length;
    const double front = back + double(sweep->span - sweep->stride);
    if (!was_read)
        use = {use.whole, true, true, sweep->digit, length, front, back};
    use.is_swept &= use.digit == sweep->digit && keep_step(use.length, length);
    use.front = std::max(use.front, front);
    use.back = std::min(use.back, back);
    const TensorFacts& facts = survey_.tensors[view.buffer];
    use.whole.drains =
        use.is_swept && use.digit == facts.outer_digit && facts.tasks.end <= int64_t(end_);
}

/// Bands of pixels load the weights again, and each ends in a work unit that is half empty.
void BandedRun::add_price(const Task& task, Axis axis) {
    const TaskFacts& facts = facts_[first()];
    const auto steps = double(task.result.sizes[axis]);
    demand_.grain = std::max(demand_.grain, double(useful_granule(task, axis)) / steps);
    if (axis >= Row)
        demand_.price_per_band +=
            double(facts.passes) * seconds_per_task + price_of_traffic(facts.weight_bytes);
    else if (axis != Batch)
        demand_.price_per_band += seconds_per_task;
    if (axis == Row)
        demand_.price_per_band += facts.compute_seconds * double(facts.unit_rows - 1) / 2 / steps;
}

/// A result whose whole life is in the run needs no more than a band, and what that leaves over.
void BandedRun::close(const Task& task) {
    const BufferId buffer = task.result.buffer;
    const TensorFacts& facts = survey_.tensors[buffer];
    const Use use = use_of(buffer);
    if (facts.tasks.start == int64_t(first()) && facts.tasks.end <= int64_t(end_) && use.is_read &&
        use.is_swept) {
        std::erase_if(uses_, [&](const Use& each) { return each.whole.buffer == buffer; });
        add_inner(use);
    }
    std::erase_if(uses_, [&](const Use& each) {
        const TensorFacts& tensor = survey_.tensors[each.whole.buffer];
        return !tensor.is_large() && tensor.tasks.start == int64_t(first());
    });
}

void BandedRun::add_inner(const Use& use) {
    const TensorFacts& facts = survey_.tensors[use.whole.buffer];
    if (facts.l2_bytes == 0) // an output, say, which stays where it is
        return;
    const double left_over = use.front - use.back;
    const bool is_carried = left_over > 0.5;
    const auto left_over_bytes = int64_t(double(facts.l2_bytes) * left_over / use.length);
    if (is_carried) {
        carried_.push_back({use.whole.buffer, use.digit});
        carried_bytes_ += left_over_bytes;
    }
    if (is_carried && !kind_.copies_leftovers) {
        ring_bytes_ += facts.l2_bytes;
        elbow_room_ = std::max(elbow_room_, facts.row_bytes * int64_t(use.length));
        return;
    }
    if (is_carried) {
        demand_.price_per_band += 2 * (seconds_per_task + seconds_to_copy(left_over_bytes));
        elbow_room_ = std::max(elbow_room_, 2 * left_over_bytes);
    }
    const size_t in_place = !is_carried && overwritten_source(survey_, first()) ? 1 : 0;
    for (size_t i = end_ - facts.tasks.end; i + in_place < chained_bytes_.size(); ++i)
        chained_peak_ = std::max(chained_peak_, chained_bytes_[i] += facts.l2_bytes);
}

void BandedRun::summarize() {
    demand_.fixed_bytes = carried_bytes_ + elbow_room_ + tile_bytes_;
    demand_.swept_bytes = ring_bytes_ + chained_peak_;
    demand_.wholes.clear();
    for (const Use& use : uses_)
        if (survey_.tensors[use.whole.buffer].is_large())
            demand_.wholes.push_back(use.whole);
}

} // namespace ane::schedule
