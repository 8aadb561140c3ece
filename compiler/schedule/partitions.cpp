// SPDX-License-Identifier: MIT
// A beam search over the places between tasks. A state is the set of large tensors that are in L2
// there; a step is one task, or a banded run of them, with the tensors that it drives out.
#include "compiler/schedule/partitions.hpp"

#include "compiler/schedule/banded_run.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ane::schedule {

using namespace target;

namespace {

constexpr size_t beam_width = 6;
/// Of the resident tensors that are cheapest to spill, so many are each tried alone.
constexpr size_t lone_victims = 5;
/// Small tensors get no more than this at the expense of large ones.
constexpr int64_t most_for_small_tensors = ANE_L2_BYTES / 4;

/// A task that leaves less than this free may find its gaps in the wrong places, which has a price.
constexpr int64_t packing_margin = ANE_L2_BYTES / 32;
constexpr double tight_price = 1e-6;

using Buffers = std::vector<BufferId>;

struct State {
    Buffers resident;
    double price = 0;
    // The step that led here.
    size_t first_task = 0;
    size_t previous = 0;
    RunKind kind;
    Bands bands;
    Buffers spilled;
};

class Search {
public:
    Search(const Survey& survey, std::span<const int64_t> budgets, bool allow_rings)
        : survey_(survey), allow_rings_(allow_rings),
          dimensions_(find_dimensions(survey.chain, survey.digits)), waists_(survey.waists()),
          beams_(budgets.size() + 1) {
        const std::vector small = survey.live_bytes({1, large_tensor_bytes});
        const std::vector large =
            survey.live_bytes({large_tensor_bytes, std::numeric_limits<int64_t>::max()});
        for (size_t index = 0; index < budgets.size(); ++index) {
            facts_.emplace_back(survey, survey.chain.tasks[index]);
            rooms_.push_back(budgets[index] - std::min(small[index], most_for_small_tensors));
            const int64_t tiles = demand_of_task(survey, facts_.back(), index).fixed_bytes;
            crowded_.push_back(large[index] > 0 && large[index] + tiles > rooms_.back());
        }
    }

    Plan run() {
        beams_[0].emplace_back();
        std::optional<size_t> last_crowded;
        for (size_t end = 1; end < beams_.size(); ++end) {
            take_step({end - 1, end, {}, rooms_[end - 1]},
                      demand_of_task(survey_, facts_[end - 1], end - 1));
            if (crowded_[end - 1])
                last_crowded = end - 1;
            for (const Axis axis : all_axes)
                if (last_crowded && end - *last_crowded <= reach_past_crowding &&
                    can_band(survey_.chain.tasks[end - 1], axis))
                    try_runs(end, dimensions_[end - 1][axis], *last_crowded);
        }
        return trace_back();
    }

private:
    /// A run may go on for so many tasks after the last that needs it, to end at a small tensor.
    static constexpr size_t reach_past_crowding = 48;

    /// A longer one has to begin and end at waists.
    static constexpr size_t short_run = 12;

    struct Step {
        size_t first, end;
        RunKind kind;
        int64_t room;
    };

    const TensorFacts& tensor(BufferId buffer) const { return survey_.tensors[buffer]; }

    void try_runs(size_t end, size_t dimension, size_t last_crowded) {
        if (!allow_rings_ || try_run(end, {dimension, false}, last_crowded))
            try_run(end, {dimension, true}, last_crowded);
    }

    /// Returns whether the longest run has leftovers. Without them, both kinds are the same.
    bool try_run(size_t end, RunKind kind, size_t last_crowded) {
        BandedRun run(survey_, facts_, end, dimensions_, kind);
        int64_t room = rooms_[end - 1];
        while ((waists_[end] || end - run.first() < short_run) && run.grow()) {
            room = std::min(room, rooms_[run.first()]);
            if (end - run.first() > short_run && !waists_[run.first()])
                continue;
            const bool is_new = !allow_rings_ || !kind.copies_leftovers || !run.carried().empty();
            if (is_new && run.first() <= last_crowded && run.demand().swept_bytes > 0)
                take_step({run.first(), end, kind, room}, run.demand());
        }
        return !run.carried().empty();
    }

    /// A state that is dearer than this cannot win, even if the best has to spill all of L2.
    double price_limit(size_t end) const {
        const std::vector<State>& beam = beams_[end];
        if (beam.empty())
            return std::numeric_limits<double>::infinity();
        return beam.size() == beam_width ? beam.back().price
                                         : beam.front().price + price_of_traffic(2 * ANE_L2_BYTES);
    }

    void take_step(const Step& step, const Demand& demand) {
        for (size_t previous = 0; previous < beams_[step.first].size(); ++previous) {
            const State& from = beams_[step.first][previous];
            if (from.price + demand.price_per_band >= price_limit(step.end))
                return;
            State& next = trial_;
            next.resident = from.resident;
            next.spilled.clear();
            next.price = from.price;
            next.first_task = step.first;
            next.previous = previous;
            next.kind = step.kind;
            for (const Demand::Whole& whole : demand.wholes) {
                if (tensor(whole.buffer).tasks.start < int64_t(step.first))
                    continue;
                next.resident.push_back(whole.buffer);
                if (tensor(whole.buffer).l2_bytes > step.room)
                    spill_last(next);
            }
            try_spills(step, demand, next);
        }
    }

    void spill_last(State& state) const {
        state.price += tensor(state.resident.back()).spill_price;
        state.spilled.push_back(state.resident.back());
        state.resident.pop_back();
    }

    /// Spills nothing; then each of the best victims alone; then more and more of them.
    void try_spills(const Step& step, const Demand& demand, State& state) {
        if (offer(step, demand, state))
            return;
        Buffers& resident = state.resident;
        std::ranges::sort(resident, std::greater(), [&](BufferId buffer) {
            const TensorFacts& facts = tensor(buffer);
            const auto life = double(std::max<int64_t>(0, facts.tasks.end - int64_t(step.end)));
            return std::pair(facts.spill_price / double(facts.l2_bytes) / std::log(life + 3),
                             buffer);
        });
        const double price = state.price;
        for (size_t rank = 1; rank < std::min(lone_victims, resident.size()); ++rank) {
            std::swap(resident.back(), resident[resident.size() - 1 - rank]);
            spill_last(state);
            offer(step, demand, state);
            resident.push_back(state.spilled.back());
            state.spilled.pop_back();
            state.price = price;
            std::swap(resident.back(), resident[resident.size() - 1 - rank]);
        }
        while (!resident.empty()) {
            spill_last(state);
            if (offer(step, demand, state))
                return;
        }
    }

    /// Enters the state in the beam if it fits. True if spilling more cannot help.
    bool offer(const Step& step, const Demand& demand, const State& state) {
        if (state.price + demand.price_per_band >= price_limit(step.end))
            return true;
        const auto is_resident = [&](BufferId buffer) {
            return std::ranges::count(state.resident, buffer) > 0;
        };
        int64_t room = step.room - demand.fixed_bytes;
        double price_per_band = demand.price_per_band;
        for (const BufferId buffer : state.resident)
            room -= tensor(buffer).l2_bytes;
        if (demand.in_place && std::ranges::all_of(*demand.in_place, is_resident))
            room += tensor(demand.in_place->front()).l2_bytes;
        int64_t drained = 0, filled = 0;
        for (const Demand::Whole& whole : demand.wholes) {
            if (!is_resident(whole.buffer)) {
                room -= whole.tile_bytes;
                price_per_band += whole.price_per_band;
            } else if (whole.drains || whole.fills) {
                int64_t& largest = whole.drains ? drained : filled;
                largest = std::max(largest, tensor(whole.buffer).l2_bytes);
            }
        }
        // With nothing resident, a task can always be cut until it fits.
        const bool is_bare = demand.swept_bytes == 0 && state.resident.empty();
        for (const int64_t margin : {int64_t{0}, packing_margin}) {
            const std::optional bands =
                is_bare ? Bands{} : bands_within(demand, room - margin, std::min(drained, filled));
            if (!bands)
                return false;
            const double risk = margin == 0 ? tight_price * double(step.end - step.first) : 0;
            const double price = state.price + double(bands->count - 1) * price_per_band + risk;
            if (price < price_limit(step.end)) {
                State entered = state;
                entered.price = price;
                entered.bands = *bands;
                enter(step.end, std::move(entered));
            }
            if (margin > 0 && bands->count <= 2)
                return true;
        }
        return false;
    }

    void enter(size_t end, State state) {
        std::erase_if(state.resident,
                      [&](BufferId buffer) { return tensor(buffer).tasks.end <= int64_t(end); });
        std::ranges::sort(state.resident);
        std::vector<State>& beam = beams_[end];
        if (const auto same = std::ranges::find(beam, state.resident, &State::resident);
            same != beam.end()) {
            if (same->price <= state.price)
                return;
            beam.erase(same);
        }
        const auto place = std::ranges::upper_bound(beam, state.price, {}, &State::price);
        beam.insert(place, std::move(state));
        if (beam.size() > beam_width)
            beam.pop_back();
    }

    Plan trace_back() const {
        Plan plan = {.spilled = std::vector<bool>(survey_.tensors.size())};
        for (size_t end = beams_.size() - 1, rank = 0; end > 0;) {
            const State& state = beams_[end][rank];
            for (const BufferId buffer : state.spilled)
                plan.spilled[buffer] = true;
            if (state.bands.count > 1) {
                BandedRun run(survey_, facts_, end, dimensions_, state.kind);
                while (run.first() > state.first_task)
                    run.grow();
                plan.partitions.push_back(
                    {state.first_task, run.axes(), state.bands.count, state.bands.share,
                     run.demand().lead,
                     state.kind.copies_leftovers ? run.carried() : std::vector<Carried>()});
            }
            end = state.first_task;
            rank = state.previous;
        }
        std::ranges::reverse(plan.partitions);
        return plan;
    }

    const Survey& survey_;
    const bool allow_rings_;
    const Dimensions dimensions_;
    const std::vector<bool> waists_;
    // By task.
    std::vector<TaskFacts> facts_;
    std::vector<int64_t> rooms_;
    std::vector<bool> crowded_;

    std::vector<std::vector<State>> beams_; ///< Before each task and after the last, by price.
    State trial_;                           ///< Kept for its capacity.
};

} // namespace

Plan plan_partitions(const Survey& survey, std::span<const int64_t> budgets, bool allow_rings) {
    return Search(survey, budgets, allow_rings).run();
}

} // namespace ane::schedule
