// SPDX-License-Identifier: MIT
#include "tools/ane-dump/timeline.hpp"

#include <fmt/format.h>

#include <limits>
#include <map>

namespace ane::cli {

void Tally::add(const target::Cost& cost) {
    ++tasks;
    kernel_bytes += cost.kernel_bytes;
    source_bytes += cost.source_bytes;
    result_bytes += cost.result_bytes;
    operations += cost.operations;
    l2_bytes = std::max(l2_bytes, cost.l2_bytes);
    seconds += cost.seconds;
    (cost.dma_seconds > cost.compute_seconds ? bandwidth_bound_seconds : compute_bound_seconds) +=
        cost.seconds;
}

double Tally::intensity() const {
    return dram_bytes() > 0 ? double(operations) / double(dram_bytes())
                            : std::numeric_limits<double>::infinity();
}

double Timeline::seconds_at(double other_bandwidth) const {
    double seconds = 0;
    for (const TimedTask& task : tasks)
        seconds += target::cost(task.descriptor, other_bandwidth).seconds;
    return seconds;
}

Timeline timeline_of(const program::Entry& entry, double bandwidth) {
    Timeline timeline = {.bandwidth = bandwidth};
    std::map<std::string, size_t> layer_named;
    const auto add = [&](target::DecodedTask task, std::string name) {
        if (name.empty())
            name = fmt::format("task {}", timeline.tasks.size());
        const auto [layer, is_new] = layer_named.try_emplace(name, timeline.layers.size());
        if (is_new)
            timeline.layers.push_back({.name = std::move(name)});
        const target::Cost cost = target::cost(task, bandwidth);
        timeline.tasks.push_back({std::move(task), cost, layer->second, timeline.total.seconds});
        timeline.layers[layer->second].add(cost);
        timeline.total.add(cost);
    };
    for (const program::Segment& segment : entry.segments) {
        const auto* job = std::get_if<program::EngineSegment>(&segment);
        if (!job)
            continue;
        for (size_t index = 0; target::DecodedTask & task : target::decode(job->tasks)) {
            add(std::move(task), index < job->notes.size() ? job->notes[index].layer : "");
            ++index;
        }
    }
    return timeline;
}

} // namespace ane::cli
