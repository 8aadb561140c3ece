// SPDX-License-Identifier: MIT
#include "compiler/lower/lower.hpp"

#include "compiler/lower/operations.hpp"
#include "compiler/support/error.hpp"
#include "compiler/target/cost.hpp"

#include <algorithm>

namespace ane::lower {
namespace {

using graph::Shape;
using Kind = target::Buffer::Kind;

Lane last_axis(const Shape& shape) {
    return std::ssize(shape) - 1;
}

/// Comes first, so that a concatenation finds its result, and its first part already in place.
void place_in_cache(Store& store, LoweredSegment& lowered, const partition::Segment& segment,
                    const Cache& cache) {
    for (auto [value, layout] : cache.layouts) {
        if (!std::ranges::binary_search(segment.inputs, value) &&
            !std::ranges::binary_search(segment.outputs, value))
            continue;
        if (!lowered.cache)
            lowered.cache = lowered.chain.add_buffer(Kind::State, cache.rows * cache.row_bytes);
        layout.buffer = *lowered.cache;
        store.record(value, layout);
    }
}

Layout add_input(Store& store, ValueId input, const Options& options) {
    if (options.cache.layouts.contains(input))
        return store.layouts(input)[0];
    const Shape& shape = store[input].shape;
    const bool is_state = std::ranges::count(options.states, input, &State::input) > 0;
    // The host converts every input anyway, so it may as well write the layout that is needed.
    const Lane lane = options.plain_surfaces
                          ? last_axis(shape)
                          : store.wanted_lane(input).value_or(innermost_lane(shape));
    store.record(input, store.allocate(is_state ? Kind::State : Kind::Input, shape, lane));
    return store.layouts(input)[0];
}

void lower_node(Store& store, const graph::Node& node) {
    store.begin_layer(node.origin.name);
    std::visit(
        [&](const auto& op) {
            if constexpr (requires { lower(store, node, op); })
                lower(store, node, op);
            else
                ensure(false, "legalization leaves only operations that can be lowered");
        },
        node.op);
}

Layout copy_to_new_buffer(Store& store, ValueId value, Kind kind, Lane lane) {
    Layout layout = store.allocate(kind, store[value].shape, lane);
    store.copy(value, layout);
    return layout;
}

/// Whether rows along `lane` are mostly padding, which takes longer to write than a task would take
/// to give them the `better` lane.
bool is_wasteful(const Shape& shape, Lane lane, Lane better) {
    const int64_t bytes = packed_bytes(shape, lane);
    const int64_t least = packed_bytes(shape, better);
    return bytes >= 4 * least &&
           double(bytes - least) / target::dram_bytes_per_second > 2 * target::seconds_per_task;
}

/// The host reads any layout, so an output stays where it was computed, unless that is wasteful.
Layout add_output(Store& store, target::Chain& chain, ValueId output) {
    const Shape& shape = store[output].shape;
    const Lane longest = longest_axis(shape, [](Lane /*axis*/) { return true; });
    for (const Layout& layout : store.layouts(output)) {
        Kind& kind = chain.buffers[layout.buffer].kind;
        if (kind == Kind::Scratch && is_wasteful(shape, layout.lane(), longest))
            return copy_to_new_buffer(store, output, Kind::Output, longest);
        if (kind == Kind::Scratch || kind == Kind::Output) {
            kind = Kind::Output;
            return layout;
        }
    }
    return copy_to_new_buffer(store, output, Kind::Output, innermost_lane(shape));
}

Layout add_plain_output(Store& store, target::Chain& chain, ValueId output) {
    const Shape& shape = store[output].shape;
    Layout plain = packed(shape, last_axis(shape));
    for (const Layout& layout : store.layouts(output)) {
        target::Buffer& buffer = chain.buffers[layout.buffer];
        plain.buffer = layout.buffer;
        if (buffer.kind == Kind::Scratch && layout.same_as(plain) &&
            buffer.bytes == packed_bytes(shape, last_axis(shape))) {
            buffer.kind = Kind::Output;
            return plain;
        }
    }
    return copy_to_new_buffer(store, output, Kind::Output, last_axis(shape));
}

/// Comes last, when nothing needs the old states any more.
void update_states(Store& store, const target::Chain& chain, std::span<const State> states) {
    std::vector<Layout> updates;
    for (const State& state : states) {
        Layout update = store.layouts(state.output).at(0);
        if (chain.buffers[update.buffer].kind == Kind::State) // a view of what is about to change
            update = copy_to_new_buffer(store, state.output, Kind::Scratch, update.lane());
        updates.push_back(update);
    }
    for (size_t i = 0; i < states.size(); ++i)
        store.copy(updates[i], store.layouts(states[i].input)[0]);
}

} // namespace

LoweredSegment lower_segment(const graph::Graph& graph, const partition::Segment& segment,
                             const Options& options) {
    LoweredSegment lowered;
    std::map<ValueId, Lane> required;
    for (const ValueId output : segment.outputs)
        if (const Shape& shape = graph[output].shape; options.plain_surfaces)
            required[output] = lane_along(shape, last_axis(shape));
    for (const auto& [value, layout] : options.cache.layouts)
        required[value] = layout.lane();
    Store store(graph, segment.nodes, lowered.chain, std::move(required));
    place_in_cache(store, lowered, segment, options.cache);
    for (const ValueId input : segment.inputs)
        lowered.inputs.push_back({input, add_input(store, input, options)});
    for (const graph::Node& node : segment.nodes)
        lower_node(store, node);
    for (const ValueId output : segment.outputs) {
        const auto state = std::ranges::find(options.states, output, &State::output);
        if (state != options.states.end())
            lowered.outputs.push_back({output, store.layouts(state->input)[0]});
        else if (options.cache.layouts.contains(output))
            lowered.outputs.push_back({output, store.layouts(output)[0]});
        else if (options.plain_surfaces)
            lowered.outputs.push_back({output, add_plain_output(store, lowered.chain, output)});
        else
            lowered.outputs.push_back({output, add_output(store, lowered.chain, output)});
    }
    update_states(store, lowered.chain, options.states);
    return lowered;
}

} // namespace ane::lower
