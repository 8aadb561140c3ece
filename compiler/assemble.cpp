// SPDX-License-Identifier: MIT
#include "compiler/assemble.hpp"

#include <algorithm>

#include "compiler/graph/allowance.hpp"
#include "compiler/graph/demand.hpp"

namespace ane::compiler {
namespace {

using Role = program::Buffer::Role;

Role role_of(target::Buffer::Kind kind) {
    using enum target::Buffer::Kind;
    return kind == Input    ? Role::Input
           : kind == Output ? Role::Output
           : kind == State  ? Role::State
                            : Role::Scratch;
}

} // namespace

Assembler::Assembler(const graph::Graph& graph, program::Entry& entry)
    : graph_(graph), entry_(entry) {
    for (const graph::Port& input : graph.inputs)
        entry.inputs.push_back({input.name, keep(input.value)});
    for (graph::Port output : graph.outputs) {
        output.value = keep(output.value);
        if (output.length)
            output.length = keep(*output.length);
        entry.outputs.push_back(std::move(output));
    }
}

graph::ValueId Assembler::keep(graph::ValueId value) {
    const auto [kept, is_new] = kept_.try_emplace(value, entry_.values.size());
    if (!is_new)
        return kept->second;
    const graph::Value& added = entry_.values.emplace_back(graph_[value]);
    if (added.constant) // the file has a copy of each, even where they are views of one
        graph::retain(graph::host_bytes(added.type, added.shape));
    return kept->second;
}

uint32_t Assembler::add_buffer(Role role, int64_t bytes) {
    std::vector<program::Buffer>& buffers = entry_.buffers;
    // Segments run one at a time, so they share their scratch.
    const bool shared = role == Role::Scratch || role == Role::Cache;
    auto buffer = shared ? std::ranges::find(buffers, role, &program::Buffer::role) : buffers.end();
    if (buffer == buffers.end())
        buffer = buffers.insert(buffer, {role, 0});
    buffer->bytes = std::max(buffer->bytes, bytes);
    return static_cast<uint32_t>(buffer - buffers.begin());
}

void Assembler::add_host_segment(std::vector<graph::Node> nodes) {
    for (graph::Node& node : nodes) {
        for (graph::ValueId& input : node.inputs)
            input = keep(input);
        node.output = keep(node.output);
    }
    entry_.segments.emplace_back(program::HostSegment{std::move(nodes)});
}

void Assembler::add_engine_segment(const lower::LoweredSegment& lowered,
                                   const std::map<uint32_t, allocate::Region>& regions,
                                   program::EngineSegment segment) {
    std::map<uint32_t, uint32_t> buffer_by_bar;
    for (const auto& [bar, region] : regions) {
        const bool is_cache = lowered.cache && lowered.chain.buffers[*lowered.cache].bar == bar;
        buffer_by_bar[bar] =
            add_buffer(is_cache ? Role::Cache : role_of(region.kind), region.bytes);
        segment.bindings.push_back({bar, buffer_by_bar[bar]});
    }
    const auto placement_of = [&](const lower::Surface& surface) {
        const lower::Layout& layout = surface.layout;
        const target::Buffer& buffer = lowered.chain.buffers[layout.buffer];
        program::Placement placement = {keep(surface.value), buffer_by_bar.at(buffer.bar),
                                        buffer.address + layout.offset};
        for (size_t axis = 0; axis < layout.shape.size(); ++axis)
            placement.dimensions.push_back({layout.shape[axis], layout.strides[axis]});
        return placement;
    };
    std::ranges::transform(lowered.inputs, std::back_inserter(segment.inputs), placement_of);
    std::ranges::transform(lowered.outputs, std::back_inserter(segment.outputs), placement_of);
    entry_.segments.emplace_back(std::move(segment));
}

} // namespace ane::compiler
