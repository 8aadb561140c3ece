// SPDX-License-Identifier: MIT
#include "compiler/schedule/packing.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace ane::schedule {
namespace {

/// The search ends after so many attempts without a gain, or once it has placed so many claims.
constexpr size_t patience = 40;
constexpr size_t most_placements = 100'000;

class Search {
public:
    Search(std::span<Parcel* const> parcels, size_t tasks) : parcels_(parcels), space_(tasks) {}

    L2Space run() {
        double least_loss = attempt();
        std::vector<Parcel> best = snapshot();
        bool is_at_best = true;
        for (size_t idle = 0; least_loss > 0 && idle < patience && placements_ < most_placements;) {
            shake(best);
            const double loss = attempt();
            idle = loss < least_loss ? 0 : idle + 1;
            is_at_best = loss <= least_loss;
            if (is_at_best) {
                least_loss = loss;
                best = snapshot();
            }
        }
        if (!is_at_best) {
            restore(best);
            attempt();
        }
        return std::move(space_);
    }

private:
    /// Without the claims.
    std::vector<Parcel> snapshot() const {
        std::vector<Parcel> states;
        for (const Parcel* parcel : parcels_)
            states.push_back({.urgency = parcel->urgency, .address = parcel->address});
        return states;
    }

    void restore(std::span<const Parcel> states) {
        for (size_t i = 0; i < states.size(); ++i) {
            parcels_[i]->urgency = states[i].urgency;
            parcels_[i]->address = states[i].address;
        }
    }

    /// The standard fixes the generator's numbers, but not what distributions make of them.
    size_t below(size_t limit) { return random_() % limit; }

    /// Hastens one parcel that has no address, and reorders some of those that are alive with it.
    void shake(std::span<const Parcel> from) {
        restore(from);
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
};

} // namespace

L2Space pack(std::span<Parcel* const> parcels, size_t tasks) {
    return Search(parcels, tasks).run();
}

} // namespace ane::schedule
