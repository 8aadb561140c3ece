// SPDX-License-Identifier: MIT
#include "libane/runtime/routes.hpp"

#include <algorithm>

namespace ane::runtime {
namespace {

using program::EngineSegment;
using program::Entry;
using program::HostSegment;
using program::Placement;
using Role = program::Buffer::Role;

template <typename Items, typename Projection>
bool mentions(const Items& items, graph::ValueId value, Projection projection) {
    return std::ranges::find(items, value, projection) != items.end();
}

bool is_direct(const Entry& entry) {
    if (entry.segments.size() != 1 || !std::holds_alternative<EngineSegment>(entry.segments[0]))
        return false;
    const auto& job = std::get<EngineSegment>(entry.segments[0]);
    const auto kept_input = [&](const Placement& placement) {
        return mentions(entry.inputs, placement.value, &graph::Port::value) &&
               entry.buffers[placement.buffer].role != Role::Scratch;
    };
    const auto computed = [&](const graph::Port& port) {
        return mentions(job.outputs, port.value, &Placement::value) && !port.length;
    };
    return std::ranges::all_of(job.inputs, kept_input) &&
           std::ranges::all_of(entry.outputs, computed);
}

bool is_state(const Entry& entry, const Placement& placement) {
    const Role role = entry.buffers[placement.buffer].role;
    return role == Role::State || role == Role::Cache;
}

std::vector<std::vector<const Placement*>> resident(const Entry& entry, bool direct,
                                                    std::span<const graph::Port> ports,
                                                    std::vector<Placement> EngineSegment::*side) {
    std::vector<std::vector<const Placement*>> places(ports.size());
    for (const program::Segment& segment : entry.segments) {
        const auto* job = std::get_if<EngineSegment>(&segment);
        if (!job)
            continue;
        for (const Placement& placement : job->*side)
            for (size_t i = 0; i < ports.size(); ++i)
                if (ports[i].value == placement.value && !ports[i].length &&
                    (direct || is_state(entry, placement)))
                    places[i].push_back(&placement);
    }
    return places;
}

} // namespace

Routes::Routes(const Entry& entry)
    : direct(is_direct(entry)),
      inputs(resident(entry, direct, entry.inputs, &EngineSegment::inputs)),
      outputs(resident(entry, direct, entry.outputs, &EngineSegment::outputs)),
      read_on_host(entry.values.size()), last_reader(entry.values.size()) {
    for (const auto& places : inputs)
        resident_inputs.insert(places.begin(), places.end());
    std::vector<bool> made_by_node(entry.values.size());
    const auto read = [&](graph::ValueId value, const graph::Node* node) {
        read_on_host[value] = true;
        last_reader[value] = made_by_node[value] ? node : nullptr;
    };
    for (const program::Segment& segment : entry.segments) {
        if (const auto* host = std::get_if<HostSegment>(&segment)) {
            for (const graph::Node& node : host->nodes) {
                for (const graph::ValueId value : node.inputs)
                    read(value, &node);
                made_by_node[node.output] = true;
            }
            continue;
        }
        const auto& job = std::get<EngineSegment>(segment);
        for (const Placement& placement : job.inputs) {
            if (entry.buffers[placement.buffer].role == Role::Cache)
                resident_inputs.insert(&placement);
            if (!resident_inputs.contains(&placement))
                read(placement.value, nullptr);
        }
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
        if (outputs[i].empty())
            read(entry.outputs[i].value, nullptr);
        if (const std::optional length = entry.outputs[i].length)
            read(*length, nullptr);
    }
}

} // namespace ane::runtime
