// SPDX-License-Identifier: MIT
#include "compiler/target/jobs.hpp"

#include "compiler/support/error.hpp"
#include "compiler/target/cost.hpp"

#include <algorithm>

namespace ane::target {
namespace {

/// Leaves out the places that lie between a task and the one that it waits for.
std::vector<uint32_t> independent(std::span<const Descriptor> tasks,
                                  std::span<const uint32_t> places) {
    std::vector<uint32_t> kept;
    auto place = places.begin();
    for (uint32_t index = 0; index < tasks.size(); ++index) {
        if (place != places.end() && *place == index)
            kept.push_back(*place++);
        const ane_header& header = tasks[index].header;
        while (header.has_dependency && !kept.empty() && kept.back() > header.dependency)
            kept.pop_back();
    }
    return kept;
}

} // namespace

// Any two neighbours together pass the limit, so there are at most twice as many as would fill it.
double longest_job_seconds(double chain_seconds) {
    constexpr double tolerable_wait = 20e-3;
    return std::max(tolerable_wait, chain_seconds / (double(most_jobs) / 2 - 1));
}

std::vector<uint32_t> choose_breaks(std::span<const Descriptor> tasks,
                                    std::span<const uint32_t> possible) {
    const std::vector places = independent(tasks, possible);
    if (places.empty())
        return {};
    std::vector<double> start = {0};
    for (const Descriptor& task : tasks)
        start.push_back(start.back() + cost(task).seconds);
    const double longest = longest_job_seconds(start.back());
    std::vector<uint32_t> breaks;
    for (size_t i = 0; i < places.size(); ++i) {
        const size_t first = breaks.empty() ? 0 : breaks.back();
        const size_t next = i + 1 < places.size() ? places[i + 1] : tasks.size();
        if (start[next] - start[first] > longest)
            breaks.push_back(places[i]);
    }
    return breaks;
}

TaskStream encode_job(std::span<const DecodedTask> tasks, size_t first, size_t end) {
    std::vector<Descriptor> job(tasks.data() + first, tasks.data() + end);
    for (Descriptor& task : job) {
        if (!task.header.has_dependency)
            continue;
        if (task.header.dependency < first)
            throw InputError("a task waits for one of an earlier job; compile the model again");
        task.header.dependency -= first;
    }
    return encode(job);
}

} // namespace ane::target
