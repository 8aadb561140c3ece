// SPDX-License-Identifier: MIT
#include "compiler/compile.hpp"

#include "compiler/assemble.hpp"
#include "compiler/emit/emit.hpp"
#include "compiler/fuse/fuse.hpp"
#include "compiler/legalize/legalize.hpp"
#include "compiler/partition/ranges.hpp"
#include "compiler/schedule/schedule.hpp"
#include "compiler/support/error.hpp"
#include "compiler/target/evidence.hpp"

#include <algorithm>
#include <set>

namespace ane::compiler {
namespace {

using graph::Graph;
using graph::Node;

template <typename Representation>
void dump(const Options& options, std::string_view phase, const Representation& representation) {
    if (options.dump && options.dump_phase == phase)
        options.dump(to_string(representation));
}

/// Accounts for the model's own nodes, before any rewrite changes them.
void report_placement(const Graph& graph, const partition::Placement& placement,
                      program::Entry& entry) {
    std::set<std::string> reported;
    for (const Node& node : graph.nodes) {
        const bool on_host = placement.on_host(node);
        (on_host ? entry.host_macs : entry.engine_macs) += multiply_adds(graph, node);
        if (on_host && reported.insert(node.origin.name).second)
            entry.host_nodes.push_back({node.origin, placement.reason(node)});
    }
}

void refuse_host_nodes(std::span<const program::HostNode> nodes, std::string_view why) {
    std::string list;
    for (const program::HostNode& node : nodes.first(std::min<size_t>(nodes.size(), 8)))
        list += fmt::format("; node '{}' ({}): {}", node.origin.name, node.origin.op, node.reason);
    if (!nodes.empty())
        throw InputError("{} of the model's nodes would run on the host, {}{}", nodes.size(), why,
                         list);
}

void expose_layers(Graph& graph) {
    std::set<std::string> exposed = {""};
    for (const graph::Port& output : graph.outputs)
        exposed.insert(output.name);
    for (const Node& node : graph.nodes)
        if (const graph::Value& value = graph[node.output];
            is_float(value.type) && exposed.insert(value.name).second)
            graph.outputs.push_back({value.name, node.output});
}

/// The model as the graph phases leave it.
struct Rewritten {
    partition::Placement placement;
    Graph fused;
    Graph legal;
};

/// Rewriting changes what overflows, so calibration judges its result, and it starts again whenever
/// that moves nodes to the host.
Rewritten place_and_rewrite(const Graph& imported, const Options& options) {
    Rewritten result;
    if (options.host_use == HostUse::Always)
        for (const Node& node : imported.nodes)
            result.placement.send_to_host(node, "the whole model was asked to run on the host");
    const auto on_engine = [&](const Node& node) { return !result.placement.on_host(node); };
    std::vector<float> ranges;
    do {
        result.placement = partition::place(imported, result.placement);
        result.fused = imported;
        fuse::run(result.fused, on_engine);
        result.legal = result.fused;
        if (options.expose_layers)
            expose_layers(result.legal);
        legalize::run(result.legal, on_engine, options.attested_only);
        ranges = partition::measure_ranges(result.legal, options.calibration);
    } while (partition::evict_overflows(result.legal, ranges, result.placement));
    if (options.rescale)
        legalize::rescale(result.legal, on_engine, ranges);
    return result;
}

/// Runs the graph phases and reports on them in `entry`. Only the legal graph's weights stay alive.
partition::Placement run_graph_phases(Graph& graph, const Options& options, program::Entry& entry) {
    graph.prune();
    dump(options, "import", graph);
    Rewritten rewritten = place_and_rewrite(graph, options);
    report_placement(graph, rewritten.placement, entry);
    if (options.host_use == HostUse::Never)
        refuse_host_nodes(entry.host_nodes, "which was ruled out");
    if (options.plain_surfaces)
        refuse_host_nodes(entry.host_nodes, "which only the anep format can express");
    dump(options, "fuse", rewritten.fused);
    dump(options, "legalize", rewritten.legal);
    graph = std::move(rewritten.legal);
    return std::move(rewritten.placement);
}

std::vector<partition::State> resolve_states(const Graph& graph, const Options& options,
                                             std::span<const partition::Segment> segments) {
    std::vector<partition::State> states;
    for (const StatePair& pair : options.states) {
        const partition::State state = resolve_state(graph, segments, pair.input, pair.output);
        if (std::ranges::count(states, state.input, &partition::State::input) > 0)
            throw InputError("input '{}' is given as a state twice", pair.input);
        states.push_back(state);
    }
    return states;
}

void compile_for_engine(lower::LoweredSegment lowered, const Options& options,
                        allocate::ConstantPool& constants, Assembler& assembler) {
    dump(options, "legalize", lowered.chain);
    schedule::run(lowered.chain, options.attested_only);
    dump(options, "schedule", lowered.chain);

    std::vector<target::BufferId> surfaces; // outputs first, as existing programs expect
    for (const auto* list : {&lowered.outputs, &lowered.inputs})
        for (const lower::Surface& surface : *list)
            surfaces.push_back(surface.layout.buffer);
    const std::map regions = allocate::run(lowered.chain, surfaces, constants);
    dump(options, "allocate", lowered.chain);

    const std::vector descriptors = emit::run(lowered.chain, constants);
    std::vector<program::TaskNote> notes;
    for (size_t i = 0; i < descriptors.size(); ++i) {
        notes.push_back(
            {lowered.chain.tasks[i].layer, target::guess_about(descriptors[i].registers)});
        ensure(!options.attested_only || notes.back().guess.empty(), "every guess can be avoided");
    }
    target::TaskStream tasks = target::encode(descriptors);
    dump(options, "emit", tasks);
    assembler.add_engine_segment(lowered, regions,
                                 {.tasks = std::move(tasks), .notes = std::move(notes)});
}

} // namespace

program::Program compile(Graph graph, const Options& options) {
    program::Program program;
    program::Entry& entry = program.entries.emplace_back();
    const partition::Placement placement = run_graph_phases(graph, options, entry);
    const std::vector segments = options.plain_surfaces
                                     ? std::vector{partition::whole_model_segment(graph)}
                                     : partition::make_segments(graph, placement);
    const std::vector states = resolve_states(graph, options, segments);
    allocate::ConstantPool constants;
    Assembler assembler(graph, entry);
    for (const partition::Segment& segment : segments) {
        if (segment.on_host) {
            assembler.add_host_segment(segment.nodes);
            continue;
        }
        lower::Options boundary = {options.plain_surfaces, states};
        std::erase_if(boundary.states, [&](const partition::State& state) {
            return std::ranges::count(segment.inputs, state.input) == 0;
        });
        compile_for_engine(lower::lower_segment(graph, segment, boundary), options, constants,
                           assembler);
    }
    program.weights = std::move(constants).take();
    return program;
}

} // namespace ane::compiler
