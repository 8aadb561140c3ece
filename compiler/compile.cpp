// SPDX-License-Identifier: MIT
#include "compiler/compile.hpp"

#include "compiler/assemble.hpp"
#include "compiler/emit/emit.hpp"
#include "compiler/prepare.hpp"
#include "compiler/schedule/schedule.hpp"
#include "compiler/support/error.hpp"
#include "compiler/target/evidence.hpp"

#include <algorithm>

namespace ane::compiler {
namespace {

using graph::Graph;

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
    schedule::run(lowered.chain, options.attested_only, options.weights);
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
    const partition::Placement placement = prepare(graph, options, entry);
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
