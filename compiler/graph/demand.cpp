// SPDX-License-Identifier: MIT
#include "compiler/graph/demand.hpp"

#include "compiler/support/error.hpp"

#include <algorithm>
#include <cmath>

namespace ane::graph {
namespace {

/// Half of what the kernels of a full job could hold.
constexpr int64_t most_constants_read = int64_t{1} << 34;
/// The multiply-adds that vector code does in a step.
constexpr double lanes = 16;

/// One overload for each operation that costs more, or less, than a pass over its tensors. They
/// count in doubles, as a product of several sizes may not fit in 64 bits.
struct Estimate {
    const Node& node;
    std::span<const Value> values;
    const Shape& result;

    const Shape& shape(size_t input) const { return values[node.inputs[input]].shape; }
    double results() const { return double(element_count(result)); }

    double one_pass() const {
        double elements = results();
        for (const ValueId input : node.inputs)
            elements += double(element_count(values[input].shape));
        return elements;
    }

    double operator()(const auto& /*op*/) const { return one_pass(); }
    double operator()(const Slice& /*op*/) const { return results(); }
    double operator()(const Gather& /*op*/) const {
        return results() + double(element_count(shape(1)));
    }
    double operator()(const GridSample& /*op*/) const { return 64 * results(); }
    double operator()(const ArgSort& op) const {
        return one_pass() * std::log2(4 + double(op.count));
    }

    double operator()(const Conv& op) const {
        const Shape& kernel = shape(1);
        const double filters = double(kernel[0]) / double(op.groups);
        const auto terms = double(kernel[1] * kernel[2] * kernel[3]);
        return one_pass() + results() * terms / std::clamp(filters, 1.0, lanes);
    }

    double operator()(const MatMul& /*op*/) const {
        const auto narrowest = double(std::min(result.back(), result.end()[-2]));
        const double together =
            is_float(values[node.inputs[0]].type) ? std::clamp(narrowest, 1.0, lanes) : 1;
        return one_pass() + results() * double(shape(0).back()) / together;
    }

    double operator()(const Pool& op) const {
        const auto taps = [&](size_t i) {
            return double(std::min(op.window.at(i), shape(0)[2 + i]));
        };
        return one_pass() + results() * taps(0) * taps(1);
    }

    /// Regions that are known only at run time are taken to lie within the image.
    double operator()(const RoiAlign& op) const {
        auto extent = double(std::max(shape(0)[2], shape(0)[3]));
        if (const auto& regions = values[node.inputs[1]].constant)
            for (const float corner : regions->floats)
                extent = std::max(extent, 2.0 * std::abs(corner * op.scale));
        const auto samples = [&](size_t i) {
            return op.samples > 0 ? double(op.samples) : std::ceil(extent / double(op.bins.at(i)));
        };
        return 4 * results() * samples(0) * samples(1);
    }

    /// Few boxes are ever compared with all that may be kept.
    double operator()(const SuppressBoxes& op) const {
        return one_pass() + double(element_count(shape(1))) * double(op.most_per_class) / lanes;
    }
};

std::string subject(const Node& node) {
    return fmt::format("node '{}' ({})", node.origin.name, node.origin.op);
}

/// An input counts throughout, and an output from the node that makes it.
void check_memory(const Graph& graph) {
    const auto bytes_of = [&](ValueId id) { return host_bytes(graph[id].type, graph[id].shape); };
    std::vector<int64_t> readers_left(graph.values.size());
    for (const Node& node : graph.nodes)
        for (const ValueId input : node.inputs)
            ++readers_left[input];
    for (const auto* ports : {&graph.inputs, &graph.outputs})
        for (const Port& port : *ports)
            ++readers_left[port.value];

    int64_t live = 0;
    const auto add = [&](ValueId id, const auto& describe) {
        if ((live += bytes_of(id)) > most_run_bytes)
            throw InputError("{}: a run would hold {} MiB of tensors here, and the limit is {} "
                             "GiB; use a smaller input or batch",
                             describe(), live >> 20, most_run_bytes >> 30);
    };
    for (const Port& input : graph.inputs)
        add(input.value, [&] { return fmt::format("input '{}'", input.name); });
    for (const Node& node : graph.nodes) {
        add(node.output, [&] { return subject(node); });
        for (const ValueId input : node.inputs)
            if (--readers_left[input] == 0 && !graph[input].constant)
                live -= bytes_of(input);
    }
}

void check_shared_constants(const Graph& graph) {
    int64_t read = 0;
    for (const Node& node : graph.nodes) {
        // Nothing passes over the table of a look-up.
        const size_t first = std::holds_alternative<Gather>(node.op) ? 1 : 0;
        for (const ValueId input : std::span(node.inputs).subspan(first))
            read += graph[input].constant ? element_count(graph[input].shape) : 0;
        if (read > most_constants_read)
            throw InputError("{}: the nodes so far read {} weights, counting shared ones each "
                             "time, and the limit is {}; shorten the model's loops or sequences",
                             subject(node), read, most_constants_read);
    }
}

} // namespace

int64_t host_bytes(ElementType type, const Shape& shape) {
    return element_count(shape) * int64_t(is_float(type) ? sizeof(float) : sizeof(int64_t));
}

int64_t steps_of(const Node& node, std::span<const Value> values, const Shape& result) {
    if (element_count(result) == 0)
        return 0;
    const double steps = std::visit(Estimate{node, values, result}, node.op);
    return steps <= double(most_run_steps) ? int64_t(steps) : most_run_steps + 1;
}

void add_run_steps(const Node& node, std::span<const Value> values, int64_t& total) {
    total += steps_of(node, values, values[node.output].shape);
    if (total > most_run_steps)
        throw InputError("{}: a run takes too much work by this node: the limit is {} steps; use a "
                         "smaller input, batch or window",
                         subject(node), most_run_steps);
}

void check_demand(const Graph& graph) {
    check_memory(graph);
    int64_t steps = 0;
    for (const Node& node : graph.nodes)
        add_run_steps(node, graph.values, steps);
    check_shared_constants(graph);
}

} // namespace ane::graph
