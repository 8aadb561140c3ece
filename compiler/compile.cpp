// SPDX-License-Identifier: MIT
#include "compiler/compile.hpp"

#include "compiler/assemble.hpp"
#include "compiler/emit/emit.hpp"
#include "compiler/graph/float_view.hpp"
#include "compiler/lower/cached_products.hpp"
#include "compiler/prepare.hpp"
#include "compiler/schedule/schedule.hpp"
#include "compiler/support/error.hpp"
#include "compiler/target/evidence.hpp"
#include "compiler/target/jobs.hpp"

#include <algorithm>

namespace ane::compiler {
namespace {

using graph::Graph;

/// In all the jobs of one entry point.
constexpr size_t most_tasks = size_t{1} << 18;

struct States {
    std::vector<partition::State> fixed;
    std::vector<lower::GrowingState> growing;
};

States resolve_states(const Graph& graph, const Options& options,
                      std::span<const partition::Segment> segments) {
    States states;
    for (const auto& [input, output, axis] : options.states) {
        if (std::ranges::count(options.states, input, &StatePair::input) > 1)
            throw InputError("input '{}' is given as a state twice", input);
        if (axis)
            states.growing.push_back(
                {resolve_growing_state(graph, segments, input, output, *axis), *axis});
        else
            states.fixed.push_back(resolve_state(graph, segments, input, output));
    }
    return states;
}

std::set<graph::ValueId> growing_outputs(const Graph& graph, const Options& options) {
    std::set<graph::ValueId> values;
    for (const StatePair& state : options.states)
        for (const graph::Port& output : graph.outputs)
            if (state.growth_axis && output.name == state.output)
                values.insert(output.value);
    return values;
}

program::Cache describe_cache(const Graph& graph, std::span<const lower::GrowingState> states,
                              const lower::Cache& cache) {
    const auto index_of = [](const std::vector<graph::Port>& ports, graph::ValueId value) {
        return static_cast<uint32_t>(std::ranges::find(ports, value, &graph::Port::value) -
                                     ports.begin());
    };
    program::Cache described = {.row_bytes = cache.row_bytes};
    for (const auto& [values, growth_axis] : states) {
        const lower::Layout& layout = cache.layouts.at(values.output);
        program::CachePart part = {index_of(graph.inputs, values.input),
                                   index_of(graph.outputs, values.output), growth_axis,
                                   layout.offset};
        for (int64_t axis = 0; axis < std::ssize(layout.shape); ++axis)
            part.dimensions.push_back(
                {axis == growth_axis ? 1 : layout.shape[axis], layout.strides[axis]});
        described.parts.push_back(std::move(part));
    }
    return described;
}

bool are_identical(const graph::Tensor& a, const graph::Tensor& b) {
    return a.type == b.type && a.shape == b.shape && a.integers == b.integers &&
           graph::are_identical(a.floats, b.floats);
}

/// An embedding table is as large as many layers.
void share_host_constants(program::Entry& entry, const program::Entry& earlier) {
    for (graph::Value& value : entry.values)
        for (const graph::Value& other : earlier.values)
            if (value.constant && other.constant && are_identical(*value.constant, *other.constant))
                value.constant = other.constant;
}

void compile_for_engine(lower::LoweredSegment lowered, const Options& options,
                        allocate::ConstantPool& constants, Assembler& assembler,
                        size_t& task_count) {
    dump(options, "legalize", lowered.chain);
    const std::vector stints = schedule::run(lowered.chain, options.attested_only, options.weights);
    if ((task_count += lowered.chain.tasks.size()) > most_tasks)
        throw InputError("at node '{}' the model passes the limit of {} tasks in all its jobs; use "
                         "a smaller batch, or shorter sequences and loops",
                         lowered.chain.tasks.back().layer, most_tasks);
    dump(options, "schedule", lowered.chain);

    std::vector<target::BufferId> surfaces; // outputs first, as existing programs expect
    for (const auto* list : {&lowered.outputs, &lowered.inputs})
        for (const lower::Surface& surface : *list)
            surfaces.push_back(surface.layout.buffer);
    const std::map regions = allocate::run(lowered.chain, surfaces, constants, lowered.cache);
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
                                 {.tasks = std::move(tasks),
                                  .notes = std::move(notes),
                                  .breaks = target::choose_breaks(descriptors, stints)});
}

} // namespace

void ProgramBuilder::add_entry(Graph graph, const Options& options) {
    program::Entry& entry = program_.entries.emplace_back();
    const partition::Placement placement = prepare(graph, options, entry);
    if (const std::set cached = growing_outputs(graph, options); !cached.empty())
        lower::split_cached_products(
            graph, cached, [&](const graph::Node& node) { return !placement.on_host(node); });
    const std::vector segments = options.plain_surfaces
                                     ? std::vector{partition::whole_model_segment(graph)}
                                     : partition::make_segments(graph, placement);
    const States states = resolve_states(graph, options, segments);
    const lower::Cache cache = lay_out_cache(graph, states.growing);
    if (!states.growing.empty())
        program_.cache = describe_cache(graph, states.growing, cache);
    Assembler assembler(graph, entry);
    size_t task_count = 0;
    for (const partition::Segment& segment : segments) {
        if (segment.on_host) {
            assembler.add_host_segment(segment.nodes);
            continue;
        }
        lower::Options boundary = {options.plain_surfaces, states.fixed, cache};
        std::erase_if(boundary.states, [&](const partition::State& state) {
            return std::ranges::count(segment.inputs, state.input) == 0;
        });
        compile_for_engine(lower::lower_segment(graph, segment, boundary), options, constants_,
                           assembler, task_count);
    }
    if (program_.entries.size() > 1)
        share_host_constants(entry, program_.entries.front());
}

program::Program ProgramBuilder::finish() && {
    program_.weights = std::move(constants_).take();
    return std::move(program_);
}

program::Program compile(Graph graph, const Options& options) {
    ProgramBuilder builder;
    builder.add_entry(std::move(graph), options);
    return std::move(builder).finish();
}

} // namespace ane::compiler
