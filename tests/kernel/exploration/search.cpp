// SPDX-License-Identifier: MIT
#include "tests/kernel/exploration/search.hpp"

#include <xxhash.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <span>
#include <stdexcept>
#include <unordered_map>

namespace exploration {
namespace {

/// Ten times the largest scenario's. A fault can make the number of states infinite.
constexpr size_t most_states = 50'000'000;

/// 128 bits, so that even the most states collide with a chance below 2^-76.
using Digest = std::pair<uint64_t, uint64_t>;
struct HashDigest {
    size_t operator()(const Digest& digest) const noexcept { return digest.first; }
};

struct Edge {
    uint32_t to : 31;
    uint32_t rings : 1;
};

struct State {
    uint32_t parent;
    Event arrival;
    uint8_t waiting_jobs;
    size_t first_edge = 0, edge_count = 0;
};

class Search {
public:
    explicit Search(const Scenario& scenario) : events_(events_of(scenario)) {
        world_.begin(scenario);
        visit(0, {});
    }

    Findings run() {
        for (uint32_t state = 0; state < states_.size(); ++state) {
            expand(state);
            frontier_.pop_front();
        }
        findings_.states = states_.size();
        for (uint32_t job = 0; job < most_jobs; ++job)
            findings_.longest_wait = std::max(findings_.longest_wait, longest_wait(1U << job));
        return findings_;
    }

private:
    [[noreturn]] void fail(const std::string& promise, uint32_t state, std::string trace) const {
        for (; state != 0; state = states_[state].parent)
            trace.insert(0, "\n  " + states_[state].arrival.name());
        throw std::runtime_error(promise + ", after:" + trace);
    }

    uint32_t visit(uint32_t parent, Event arrival) {
        const XXH128_hash_t hash = XXH3_128bits(&world_, sizeof world_);
        const auto [known, is_new] =
            numbers_.try_emplace({hash.low64, hash.high64}, states_.size());
        if (is_new) {
            if (states_.size() == most_states)
                fail("there is no end to the states", parent, "");
            states_.push_back({parent, arrival, static_cast<uint8_t>(world_.waiting_jobs())});
            std::memcpy(frontier_.emplace_back().data(), &world_, sizeof world_);
        }
        return known->second;
    }

    void expand(uint32_t state) {
        const size_t first_edge = edges_.size();
        bool changed = true;
        for (const Event event : events_) {
            if (changed)
                std::memcpy(&world_, frontier_.front().data(), sizeof world_);
            changed = world_.apply(event);
            if (!changed)
                continue;
            if (const char* promise = world_.broken_promise())
                fail(promise, state, "\n  " + event.name());
            ++findings_.transitions;
            const bool rings = world_.take_doorbell();
            if (const uint32_t to = visit(state, event); to != state || rings)
                edges_.push_back({to, rings});
        }
        states_[state].first_edge = first_edge;
        states_[state].edge_count = edges_.size() - first_edge;
    }

    /// Of the states in which the job waits, those that lie one more turn on from `states`.
    std::vector<uint32_t> after_a_turn(const std::vector<uint32_t>& states, uint32_t job) const {
        std::vector<uint32_t> later;
        std::vector<bool> seen(states_.size());
        const auto follow = [&](uint32_t from, bool rings) {
            const State& state = states_[from];
            for (const Edge edge : std::span(edges_).subspan(state.first_edge, state.edge_count))
                if (edge.rings == rings && !seen[edge.to] &&
                    (states_[edge.to].waiting_jobs & job)) {
                    seen[edge.to] = true;
                    later.push_back(edge.to);
                }
        };
        for (const uint32_t state : states)
            follow(state, true);
        for (size_t next = 0; next < later.size();)
            follow(later[next++], false);
        return later;
    }

    /// The set of states in which the job has missed n turns shrinks with n. If it stops shrinking
    /// before it is empty, it holds a cycle that passes the job over for ever.
    size_t longest_wait(uint32_t job) const {
        std::vector<uint32_t> states;
        for (uint32_t state = 0; state < states_.size(); ++state)
            if (states_[state].waiting_jobs & job)
                states.push_back(state);
        for (size_t turns = 0;; ++turns) {
            std::vector<uint32_t> later = after_a_turn(states, job);
            if (later.empty())
                return turns;
            if (later.size() == states.size())
                fail("a job can starve", std::ranges::min(later), "");
            states = std::move(later);
        }
    }

    const std::vector<Event> events_;
    World world_;
    std::unordered_map<Digest, uint32_t, HashDigest> numbers_;
    std::vector<State> states_;
    std::vector<Edge> edges_;
    /// The states that have yet to be expanded, in order.
    std::deque<std::array<std::byte, sizeof(World)>> frontier_;
    Findings findings_;
};

} // namespace

Findings explore(const Scenario& scenario) {
    return Search(scenario).run();
}

} // namespace exploration
