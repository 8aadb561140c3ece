// SPDX-License-Identifier: MIT
#include "compiler/schedule/packing.hpp"

#include <algorithm>
#include <limits>

namespace ane::schedule {
namespace {

/// The search ends after so many attempts without a gain, or has placed so many parcels in all.
constexpr size_t patience = 16;
constexpr size_t most_placements = 100'000;
constexpr double urgency_gain = 2;

/// Returns the worth of those left out.
double attempt(std::vector<Parcel*>& parcels, L2Space& space) {
    std::ranges::stable_sort(parcels, std::greater(), &Parcel::urgency);
    space.free_all();
    double loss = 0;
    for (Parcel* parcel : parcels) {
        parcel->address = space.take(parcel->claims);
        loss += parcel->address ? 0 : parcel->worth;
    }
    return loss;
}

} // namespace

L2Space pack(std::span<Parcel* const> parcels, size_t tasks) {
    L2Space space(tasks);
    std::vector<Parcel*> order(parcels.begin(), parcels.end());
    std::vector<std::pair<Parcel*, double>> best;
    double least_loss = std::numeric_limits<double>::infinity();
    for (size_t placed = 0, idle = 0; placed < most_placements && idle < patience;
         placed += order.size(), ++idle) {
        const double loss = attempt(order, space);
        if (loss == 0)
            return space;
        if (loss < least_loss) {
            least_loss = loss;
            idle = 0;
            best.clear();
            for (Parcel* parcel : order)
                best.emplace_back(parcel, parcel->urgency);
        }
        for (Parcel* parcel : order)
            parcel->urgency *= parcel->address ? 1 : urgency_gain;
    }
    for (size_t i = 0; i < order.size(); ++i) {
        order[i] = best[i].first;
        order[i]->urgency = best[i].second;
    }
    attempt(order, space);
    return space;
}

} // namespace ane::schedule
