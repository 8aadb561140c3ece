// SPDX-License-Identifier: MIT
#include "libane/runtime/homes.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace ane::runtime {
namespace {

struct Home {
    graph::ValueId owner = 0;
    std::map<size_t, size_t> first_by_last; ///< The lifetimes of the values in it.

    /// The last step of a value that is in the way, if one is.
    std::optional<size_t> taken_until(const Lifetime& lifetime) const {
        const auto next = first_by_last.lower_bound(lifetime.first);
        const bool is_vacant = next == first_by_last.end() || next->second > lifetime.last;
        return is_vacant ? std::nullopt : std::optional(next->first);
    }
};

/// Takes values by falling size, and those of one size in the order of the run.
class Homes {
public:
    /// Gives the owner of the first home that has room, which may be a new one.
    graph::ValueId move_in(const Lifetime& lifetime) {
        // Among many, asking every home for every value would take quadratic time.
        constexpr size_t few = 64;
        const bool asks_all = homes_.size() <= few || lifetime.first < latest_start_;
        latest_start_ = lifetime.first;
        while (!set_aside_.empty() && (asks_all || set_aside_.begin()->first < lifetime.first))
            to_ask_.insert(set_aside_.extract(set_aside_.begin()).mapped());
        while (!to_ask_.empty()) {
            const std::optional until = homes_[*to_ask_.begin()].taken_until(lifetime);
            if (!until)
                break;
            set_aside_.emplace(*until, to_ask_.extract(to_ask_.begin()).value());
        }
        if (to_ask_.empty()) {
            to_ask_.insert(homes_.size());
            homes_.push_back({lifetime.value, {}});
        }
        Home& home = homes_[*to_ask_.begin()];
        home.first_by_last.emplace(lifetime.last, lifetime.first);
        return home.owner;
    }

private:
    std::vector<Home> homes_;
    std::set<size_t> to_ask_;
    std::multimap<size_t, size_t> set_aside_; ///< By the step until which each was found taken.
    size_t latest_start_ = 0;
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
    Homes of_floats;
    Homes of_integers;
    for (const Lifetime& lifetime : lifetimes) {
        Homes& homes = graph::is_float(values[lifetime.value].type) ? of_floats : of_integers;
        owners[lifetime.value] = homes.move_in(lifetime);
    }
    return owners;
}

} // namespace ane::runtime
