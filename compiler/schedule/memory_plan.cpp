// SPDX-License-Identifier: MIT
#include "compiler/schedule/memory_plan.hpp"

#include "compiler/schedule/order.hpp"
#include "compiler/schedule/partitions.hpp"
#include "compiler/schedule/passes.hpp"
#include "compiler/schedule/rereads.hpp"
#include "compiler/schedule/residency.hpp"
#include "compiler/schedule/skips.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace ane::schedule {

using namespace target;

namespace {

/// Estimates leave out the gaps between tensors. Where a tensor then finds no place, the plan is
/// made again with a smaller budget for its tasks.
constexpr int64_t budget_cut = ANE_L2_BYTES / 32;
constexpr size_t most_attempts = 8;
/// Over all attempts but the first, so that a very long model is not planned again and again.
constexpr size_t most_layers_planned = 16'000;

struct Outcome {
    Chain chain;
    std::vector<bool> overfull; ///< For each layer.
};

Outcome carry_out(const Survey& survey, const Plan& plan) {
    Banded banded = run_in_bands(survey.chain, survey.digits, plan.partitions);
    Outcome outcome = {{}, std::vector<bool>(survey.chain.tasks.size())};
    std::vector<Digits> digits;
    std::vector<bool> spilled;
    for (const BufferId original : banded.originals) {
        outcome.chain.buffers.push_back(survey.chain.buffers[original]);
        digits.push_back(survey.digits[original]);
        spilled.push_back(plan.spilled[original]);
    }
    std::vector<size_t> layers;
    outcome.chain.tasks.reserve(banded.pieces.size());
    for (Piece& piece : std::exchange(banded.pieces, {})) {
        layers.push_back(piece.task);
        outcome.chain.tasks.push_back(std::move(piece.piece));
    }
    for (const size_t piece : keep_in_l2(outcome.chain, digits, spilled))
        outcome.overfull[layers[piece]] = true;
    drop_idle_copies(outcome.chain);
    trade_rereads_for_reloads(outcome.chain);
    cut_into_passes(outcome.chain);
    return outcome;
}

class Contest {
public:
    void enter(Chain chain) {
        const double price = std::ssize(chain.tasks) > max_tasks
                                 ? std::numeric_limits<double>::infinity()
                                 : price_of_passes(chain);
        if (best_.tasks.empty() || price <= price_) {
            best_ = std::move(chain);
            price_ = price;
        }
    }
    Chain take_winner() { return std::move(best_); }

private:
    Chain best_;
    double price_ = 0;
};

Outcome without_bands(const Survey& survey) {
    return carry_out(survey, {.spilled = std::vector<bool>(survey.tensors.size())});
}

bool is_overfull(const Outcome& outcome) {
    return std::ranges::count(outcome.overfull, true) > 0;
}

void try_plans(const Chain& chain, bool allow_rings, Contest& contest) {
    const Survey survey(chain);
    std::vector<int64_t> budgets(chain.tasks.size(), ANE_L2_BYTES);
    const size_t attempts = std::min(most_attempts, 1 + most_layers_planned / budgets.size());
    Plan plan;
    Outcome outcome;
    for (size_t attempt = 0; attempt < attempts; ++attempt) {
        const Plan last = std::exchange(plan, plan_partitions(survey, budgets, allow_rings));
        if (plan != last) {
            outcome = carry_out(survey, plan);
            contest.enter(std::move(outcome.chain));
        }
        if (!is_overfull(outcome))
            return;
        for (size_t layer = 0; layer < budgets.size(); ++layer)
            budgets[layer] -= outcome.overfull[layer] ? budget_cut : 0;
    }
}

} // namespace

Chain plan_memory(Chain layers, bool allow_rings) {
    order_by_live_memory(layers);
    Contest contest;
    if (const Survey survey(layers); survey.peak_bytes() <= ANE_L2_BYTES) {
        Outcome plain = without_bands(survey);
        if (!is_overfull(plain))
            return std::move(plain.chain);
        contest.enter(std::move(plain.chain));
    }
    Chain separated = layers;
    separate_skips(separated);
    try_plans(separated, allow_rings, contest);
    Chain best = contest.take_winner();
    return std::ssize(best.tasks) <= max_tasks ? std::move(best)
                                               : without_bands(Survey(layers)).chain;
}

} // namespace ane::schedule
