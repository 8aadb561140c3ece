// SPDX-License-Identifier: MIT
#include "libane/runtime/routes.hpp"

#include "libane/runtime/homes.hpp"

#include <algorithm>
#include <map>

namespace ane::runtime {
namespace {

using program::EngineSegment;
using program::Entry;
using program::HostSegment;
using program::Placement;
using Role = program::Buffer::Role;

/// Marks the values that the ports or placements stand for.
std::vector<bool> mentioned(const Entry& entry, const auto& items) {
    std::vector<bool> marks(entry.values.size());
    for (const auto& item : items)
        marks[item.value] = true;
    return marks;
}

bool is_direct(const Entry& entry) {
    if (entry.segments.size() != 1 || !std::holds_alternative<EngineSegment>(entry.segments[0]))
        return false;
    const auto& job = std::get<EngineSegment>(entry.segments[0]);
    const std::vector is_input = mentioned(entry, entry.inputs);
    const std::vector is_result = mentioned(entry, job.outputs);
    const auto kept_input = [&](const Placement& placement) {
        return is_input[placement.value] && entry.buffers[placement.buffer].role != Role::Scratch;
    };
    const auto computed = [&](const graph::Port& port) {
        return is_result[port.value] && !port.length;
    };
    return std::ranges::all_of(job.inputs, kept_input) &&
           std::ranges::all_of(entry.outputs, computed);
}

bool is_state(const Entry& entry, const Placement& placement) {
    const Role role = entry.buffers[placement.buffer].role;
    return role == Role::State || role == Role::Cache;
}

/// For each value, whether the host never needs it, and every job takes it from a buffer that
/// nothing reuses.
std::vector<bool> only_engine_reads(const Entry& entry) {
    std::vector<bool> marks(entry.values.size(), true);
    for (const program::Segment& segment : entry.segments) {
        if (const auto* host = std::get_if<HostSegment>(&segment)) {
            for (const graph::Node& node : host->nodes)
                for (const graph::ValueId value : node.inputs)
                    marks[value] = false;
            continue;
        }
        for (const Placement& placement : std::get<EngineSegment>(segment).inputs)
            if (entry.buffers[placement.buffer].role != Role::Input)
                marks[placement.value] = false;
    }
    for (const graph::Port& output : entry.outputs) {
        marks[output.value] = false;
        if (output.length)
            marks[*output.length] = false;
    }
    return marks;
}

/// Of the values that a run brings into host memory and that the caller never sees there. Each
/// host node and each job is a step.
std::vector<Lifetime> intermediates(const Entry& entry, const Routes& routes) {
    std::vector<std::optional<Lifetime>> lifetimes(entry.values.size());
    size_t step = 0;
    const auto read = [&](graph::ValueId value) {
        if (auto& lifetime = lifetimes[value])
            lifetime->last = step;
    };
    const auto write = [&](graph::ValueId value) {
        if (auto& lifetime = lifetimes[value]; !lifetime)
            lifetime = Lifetime{value, step};
        read(value);
    };
    for (const program::Segment& segment : entry.segments) {
        if (const auto* host = std::get_if<HostSegment>(&segment)) {
            for (const graph::Node& node : host->nodes) {
                std::ranges::for_each(node.inputs, read);
                write(node.output);
                ++step;
            }
            continue;
        }
        const auto& job = std::get<EngineSegment>(segment);
        for (const Placement& placement : job.inputs)
            read(placement.value);
        for (const Placement& placement : job.outputs)
            if (routes.read_on_host[placement.value])
                write(placement.value);
        ++step;
    }
    for (const auto* ports : {&entry.inputs, &entry.outputs})
        for (const graph::Port& port : *ports) {
            lifetimes[port.value].reset();
            if (port.length)
                lifetimes[*port.length].reset();
        }
    std::vector<Lifetime> found;
    for (const std::optional<Lifetime>& lifetime : lifetimes)
        if (lifetime)
            found.push_back(*lifetime);
    return found;
}

std::vector<std::vector<const Placement*>> resident(const Entry& entry, bool direct,
                                                    std::span<const graph::Port> ports,
                                                    std::vector<Placement> EngineSegment::*side) {
    std::vector<std::vector<const Placement*>> places(ports.size());
    std::multimap<graph::ValueId, size_t> fixed_ports;
    for (size_t i = 0; i < ports.size(); ++i)
        if (!ports[i].length)
            fixed_ports.emplace(ports[i].value, i);
    const std::vector stays = side == &EngineSegment::inputs
                                  ? only_engine_reads(entry)
                                  : std::vector<bool>(entry.values.size());
    for (const program::Segment& segment : entry.segments) {
        const auto* job = std::get_if<EngineSegment>(&segment);
        if (!job)
            continue;
        for (const Placement& placement : job->*side)
            if (direct || is_state(entry, placement) || stays[placement.value])
                for (auto [port, end] = fixed_ports.equal_range(placement.value); port != end;
                     ++port)
                    places[port->second].push_back(&placement);
    }
    return places;
}

} // namespace

Routes::Routes(const Entry& entry)
    : direct(is_direct(entry)),
      inputs(resident(entry, direct, entry.inputs, &EngineSegment::inputs)),
      outputs(resident(entry, direct, entry.outputs, &EngineSegment::outputs)),
      read_on_host(entry.values.size()) {
    for (const auto& places : inputs)
        resident_inputs.insert(places.begin(), places.end());
    for (const program::Segment& segment : entry.segments) {
        if (const auto* host = std::get_if<HostSegment>(&segment)) {
            for (const graph::Node& node : host->nodes)
                for (const graph::ValueId value : node.inputs)
                    read_on_host[value] = true;
            continue;
        }
        const auto& job = std::get<EngineSegment>(segment);
        for (const Placement& placement : job.inputs) {
            if (entry.buffers[placement.buffer].role == Role::Cache)
                resident_inputs.insert(&placement);
            if (!resident_inputs.contains(&placement))
                read_on_host[placement.value] = true;
        }
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
        if (outputs[i].empty())
            read_on_host[entry.outputs[i].value] = true;
        if (const std::optional length = entry.outputs[i].length)
            read_on_host[*length] = true;
    }
    homes = share_homes(entry.values, intermediates(entry, *this));
}

} // namespace ane::runtime
