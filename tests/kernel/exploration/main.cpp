// SPDX-License-Identifier: MIT
// explore-queues [all | SCENARIO...]: every interleaving of the queue state machine's events.
#include "tests/kernel/exploration/search.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <span>
#include <stdexcept>

namespace {

using namespace exploration;

/// Each context is {client, queue, jobs at once}. Queue 0 is the most urgent.
std::vector<Scenario> quick_scenarios() {
    return {
        {"equals", {{0, 4, 2}, {1, 4, 1}}},
        {"one-client", {{0, 4, 2}, {0, 4, 1}}},
        {"priorities", {{0, 3, 2}, {1, 4, 1}}},
        {"one-slot", {{0, 3, 2}, {1, 4, 1}}, 1, true, false, false},
        {"ring-early", {{0, 4, 3}, {1, 4, 1}}, 2, false, true},
    };
}

std::vector<Scenario> long_scenarios() {
    return {
        {"extremes", {{0, 0, 2}, {1, 7, 1}}},
        {"three-clients", {{0, 4, 2}, {1, 4, 1}, {2, 4, 1}}},
        {"two-contexts", {{0, 3, 2}, {0, 4, 1}, {1, 4, 1}}},
        {"three-priorities", {{0, 3, 2}, {1, 4, 1}, {2, 5, 1}}},
    };
}

std::vector<Scenario> choose(std::span<char*> names) {
    std::vector<Scenario> all = quick_scenarios();
    if (names.empty())
        return all;
    std::ranges::copy(long_scenarios(), std::back_inserter(all));
    std::vector<Scenario> chosen;
    for (const std::string_view name : names) {
        const size_t before = chosen.size();
        std::ranges::copy_if(all, std::back_inserter(chosen), [&](const Scenario& scenario) {
            return name == "all" || name == scenario.name;
        });
        if (chosen.size() == before)
            throw std::runtime_error("there is no scenario " + std::string(name));
    }
    return chosen;
}

} // namespace

int main(int argc, char** argv) try {
    const std::vector<Scenario> scenarios = choose({argv + 1, argv + argc});
    std::printf("%-18s%12s%14s%14s\n", "scenario", "states", "transitions", "longest wait");
    for (const Scenario& scenario : scenarios) {
        const Findings found = explore(scenario);
        std::printf("%-18s%12zu%14zu%14zu\n", scenario.name, found.states, found.transitions,
                    found.longest_wait);
        std::fflush(stdout);
    }
} catch (const std::exception& error) {
    std::fprintf(stderr, "explore-queues: %s\n", error.what());
    return 1;
}
