// SPDX-License-Identifier: MIT
#include "compiler/schedule/packing.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <tuple>

namespace ane::schedule {
namespace {

/// The search ends after so many attempts without a gain, or once it has placed so many claims.
constexpr size_t patience = 40;
constexpr size_t most_placements = 100'000;
constexpr int joint_rounds = 4;

class Search {
public:
    Search(std::span<Parcel* const> parcels, size_t tasks) : parcels_(parcels), space_(tasks) {}

    L2Space run() {
        try_order();
        // A network repeats its blocks, so at first all that have failed are hastened together.
        for (int round = 0; round < joint_rounds && least_loss_ > 0; ++round) {
            for (Parcel* parcel : parcels_)
                parcel->urgency *= parcel->address ? 1 : 4;
            try_order();
        }
        while (least_loss_ > 0 && idle_ < patience && placements_ < most_placements) {
            restore_best();
            shake();
            try_order();
        }
        if (!is_at_best_) {
            restore_best();
            attempt();
        }
        return std::move(space_);
    }

private:
    void try_order() {
        const double loss = attempt();
        idle_ = loss < least_loss_ ? 0 : idle_ + 1;
        is_at_best_ = loss <= least_loss_;
        if (!is_at_best_)
            return;
        least_loss_ = loss;
        best_.clear();
        for (const Parcel* parcel : parcels_)
            best_.emplace_back(parcel->urgency, parcel->address);
    }

    void restore_best() {
        for (size_t i = 0; i < best_.size(); ++i)
            std::tie(parcels_[i]->urgency, parcels_[i]->address) = best_[i];
    }

    /// The standard fixes the generator's numbers, but not what distributions make of them.
    size_t below(size_t limit) { return random_() % limit; }

    /// Hastens one parcel that has no address, and reorders some of those that are alive with it.
    void shake() {
        std::vector<Parcel*> homeless;
        std::ranges::copy_if(parcels_, std::back_inserter(homeless),
                             [](const Parcel* parcel) { return !parcel->address; });
        Parcel& chosen = *homeless[below(homeless.size())];
        const size_t one_in = size_t{1} << below(4);
        for (Parcel* parcel : parcels_)
            if (parcel->tasks().start < chosen.tasks().end &&
                chosen.tasks().start < parcel->tasks().end && below(one_in) == 0)
                parcel->urgency = std::ldexp(parcel->urgency, int(below(9)) - 4);
        chosen.urgency = std::ldexp(chosen.urgency, int(below(5)));
    }

    /// Returns the worth of those left out.
    double attempt() {
        std::vector<Parcel*> order(parcels_.begin(), parcels_.end());
        std::ranges::stable_sort(order, std::greater(), &Parcel::urgency);
        space_.free_all();
        double loss = 0;
        for (Parcel* parcel : order) {
            parcel->address = space_.take(parcel->claims);
            loss += parcel->address ? 0 : parcel->worth;
            placements_ += parcel->claims.size();
        }
        return loss;
    }

    std::span<Parcel* const> parcels_;
    L2Space space_;
    std::minstd_rand random_; // NOLINT(cert-msc32-c,cert-msc51-cpp): compiling is repeatable
    size_t placements_ = 0;
    size_t idle_ = 0;
    double least_loss_ = HUGE_VAL;
    std::vector<std::pair<double, std::optional<int64_t>>> best_; ///< Urgencies and addresses.
    bool is_at_best_ = false;
};

} // namespace

L2Space pack(std::span<Parcel* const> parcels, size_t tasks) {
    return Search(parcels, tasks).run();
}

} // namespace ane::schedule
