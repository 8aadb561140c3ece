// SPDX-License-Identifier: MIT
#include "compiler/partition/boundary.hpp"

#include "compiler/support/error.hpp"

#include <algorithm>

namespace ane::partition {
namespace {

using namespace graph;

ValueId find_port(std::span<const Port> ports, const std::string& name, std::string_view kind) {
    const auto port = std::ranges::find(ports, name, &Port::name);
    if (port == ports.end())
        throw InputError("the model has no {} '{}' to keep as a state", kind, name);
    return port->value;
}

bool contains(std::span<const ValueId> values, ValueId value) {
    return std::ranges::find(values, value) != values.end();
}

/// Why the host needs the pair; empty if it does not.
std::string use_on_host(const State& state, const Graph& graph, std::span<const Segment> segments) {
    for (const Segment& segment : segments)
        for (const Node& node : segment.nodes)
            if (segment.on_host &&
                (node.output == state.output || contains(node.inputs, state.input)))
                return fmt::format("node '{}' ({}) runs on the host", node.origin.name,
                                   node.origin.op);
    if (std::ranges::count(graph.outputs, state.input, &Port::value) > 0)
        return "the input is also an output";
    return "";
}

/// Why one job cannot read and then replace the state; empty if it can.
std::string obstacle_to_update(const State& state, std::span<const Segment> segments) {
    const auto reads = [&](const Segment& segment) {
        return contains(segment.inputs, state.input);
    };
    const auto writer = std::ranges::find_if(
        segments, [&](const Segment& segment) { return contains(segment.outputs, state.output); });
    if (writer == segments.end())
        return "no node computes the output";
    if (std::ranges::none_of(segments, reads))
        return "no node reads the input";
    if (!reads(*writer) || std::ranges::count_if(segments, reads) > 1)
        return "host nodes come between their uses";
    return "";
}

/// Why the output is not the input with a step appended; empty if it is.
std::string obstacle_to_growth(const State& state, const Graph& graph, int64_t axis) {
    const auto node = std::ranges::find(graph.nodes, state.output, &Node::output);
    if (node == graph.nodes.end())
        return "no node computes the output";
    const auto* concat = std::get_if<Concat>(&node->op);
    if (!concat || concat->axis != axis || node->inputs[0] != state.input || node->activation)
        return fmt::format("the output comes from node '{}' ({}), and not from a Concat that "
                           "appends to the input along axis {}",
                           node->origin.name, node->origin.op, axis);
    return "";
}

void refuse_if(const std::string& obstacle, const std::string& input, const std::string& output) {
    if (!obstacle.empty())
        throw InputError("'{}' and '{}' cannot stay on the device as a state: {}. Feed the output "
                         "back as an ordinary input instead",
                         input, output, obstacle);
}

std::vector<ValueId> surfaces(const Graph& graph, std::span<const Port> ports) {
    std::vector<ValueId> values;
    for (const Port& port : ports) {
        const Value& value = graph[port.value];
        if (port.length)
            throw InputError("the size of '{}' is known only at run time; use the anep format",
                             port.name);
        const auto first =
            std::ranges::find_if(value.shape, [](int64_t size) { return size != 1; });
        if (value.shape.end() - first > 4 || element_count(value.shape) == 0 ||
            (value.constant && !is_float(value.type)))
            throw InputError(
                "'{}' is {}{}, which cannot be an fp16 NCHW surface; use the anep format",
                port.name, type_name(value.type), to_string(value.shape));
        values.push_back(port.value);
    }
    return values;
}

} // namespace

State resolve_state(const Graph& graph, std::span<const Segment> segments, const std::string& input,
                    const std::string& output) {
    const State state = {find_port(graph.inputs, input, "input"),
                         find_port(graph.outputs, output, "output")};
    if (graph[state.input].shape != graph[state.output].shape)
        throw InputError("state input '{}' has shape {}, but output '{}' has {}; for state that "
                         "grows, export the model with a dynamic length",
                         input, to_string(graph[state.input].shape), output,
                         to_string(graph[state.output].shape));
    refuse_if(use_on_host(state, graph, segments), input, output);
    refuse_if(obstacle_to_update(state, segments), input, output);
    return state;
}

State resolve_growing_state(const Graph& graph, std::span<const Segment> segments,
                            const std::string& input, const std::string& output, int64_t axis) {
    const State state = {find_port(graph.inputs, input, "input"),
                         find_port(graph.outputs, output, "output")};
    refuse_if(obstacle_to_growth(state, graph, axis), input, output);
    refuse_if(use_on_host(state, graph, segments), input, output);
    return state;
}

Segment whole_model_segment(const Graph& graph) {
    return {.nodes = graph.nodes,
            .inputs = surfaces(graph, graph.inputs),
            .outputs = surfaces(graph, graph.outputs)};
}

} // namespace ane::partition
