// SPDX-License-Identifier: MIT
#include "libane/runtime/origins.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace ane::runtime {

std::vector<OutputOrigin> trace_origins(const program::Entry& entry) {
    std::multimap<graph::ValueId, size_t> outputs;
    for (size_t i = 0; i < entry.outputs.size(); ++i)
        outputs.emplace(entry.outputs[i].value, i);
    std::vector<OutputOrigin> origins(entry.outputs.size());
    // What is handed on through a value that is no output is cut short, or a long chain after a
    // wide node would take quadratic memory.
    constexpr size_t most_handed_on = 64;
    std::vector<std::vector<size_t>> nearest(entry.values.size());
    const auto trace = [&](const graph::Node& node) {
        std::set<size_t> sources;
        for (const graph::ValueId input : node.inputs)
            sources.insert(nearest[input].begin(), nearest[input].end());
        for (auto [each, end] = outputs.equal_range(node.output); each != end; ++each) {
            origins[each->second] = {&node.origin, {sources.begin(), sources.end()}};
            nearest[node.output] = {each->second};
        }
        if (!outputs.contains(node.output))
            std::copy_n(sources.begin(), std::min(sources.size(), most_handed_on),
                        std::back_inserter(nearest[node.output]));
    };
    for (const program::Segment& segment : entry.segments)
        if (const auto* host = std::get_if<program::HostSegment>(&segment))
            for (const graph::Node& node : host->nodes)
                trace(node);
    return origins;
}

} // namespace ane::runtime
