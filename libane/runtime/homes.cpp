// SPDX-License-Identifier: MIT
#include "libane/runtime/homes.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace ane::runtime {
namespace {

struct Home {
    graph::ValueId owner = 0;
    std::map<size_t, size_t> first_by_last; ///< The lifetimes of the values in it.

    bool is_vacant(const Lifetime& lifetime) const {
        const auto next = first_by_last.lower_bound(lifetime.first);
        return next == first_by_last.end() || next->second > lifetime.last;
    }
};

} // namespace

std::vector<graph::ValueId> share_homes(std::span<const graph::Value> values,
                                        std::vector<Lifetime> lifetimes) {
    // Largest first: in the order of the run, a small value that lives long could take a large
    // home, and the next large value would need another.
    std::ranges::sort(lifetimes, {}, [&](const Lifetime& lifetime) {
        return std::pair(-graph::element_count(values[lifetime.value].shape), lifetime.first);
    });
    std::vector<graph::ValueId> owners(values.size());
    std::iota(owners.begin(), owners.end(), 0);
    std::vector<Home> of_floats;
    std::vector<Home> of_integers;
    for (const Lifetime& lifetime : lifetimes) {
        auto& homes = graph::is_float(values[lifetime.value].type) ? of_floats : of_integers;
        auto home =
            std::ranges::find_if(homes, [&](const Home& one) { return one.is_vacant(lifetime); });
        if (home == homes.end())
            home = homes.insert(home, {lifetime.value, {}});
        home->first_by_last.emplace(lifetime.last, lifetime.first);
        owners[lifetime.value] = home->owner;
    }
    return owners;
}

} // namespace ane::runtime
