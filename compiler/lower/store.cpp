// SPDX-License-Identifier: MIT
#include "compiler/lower/store.hpp"

#include "compiler/graph/allowance.hpp"
#include "compiler/lower/axes.hpp"
#include "compiler/lower/lanes.hpp"

#include <algorithm>

namespace ane::lower {

using graph::Concat;
using graph::Node;
using graph::Shape;
using target::Buffer;

Store::Store(const graph::Graph& graph, std::span<const Node> nodes, target::Chain& chain,
             std::map<ValueId, Lane> required)
    : graph_(graph), chain_(chain), wanted_(wanted_lanes(graph, nodes, std::move(required))) {
    // Placing a part recurses through the concatenations around it, so a long nest is cut in runs.
    constexpr int deepest = 128;
    std::map<ValueId, int> depths;
    for (const Node& node : nodes) {
        const auto* concat = std::get_if<Concat>(&node.op);
        int64_t start = 0;
        for (size_t i = 0; concat && i < node.inputs.size(); ++i) {
            if (const int depth = depths[node.inputs[i]]; depth < deepest) {
                parts_.emplace(node.inputs[i], Part{&node, start});
                depths[node.output] = std::max(depths[node.output], depth + 1);
            }
            start += graph[node.inputs[i]].shape[concat->axis];
        }
    }
}

void Store::add_task(target::Task task) {
    task.layer = layer_;
    chain_.add_task(std::move(task));
}

void Store::add_task(target::Task task, std::vector<Layout> sources, const Layout& result) {
    task.layer = layer_;
    add_over_all_axes(chain_, std::move(task), std::move(sources), result);
}

std::optional<Lane> Store::wanted_lane(ValueId value) const {
    const auto found = wanted_.find(value);
    return found != wanted_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<Layout> Store::find(ValueId value, Lane lane) {
    const std::vector<Layout>& known = layouts(value);
    const auto found = std::ranges::find(known, lane, &Layout::lane);
    return found != known.end() ? std::optional(*found) : std::nullopt;
}

Layout Store::read(ValueId value, Lane lane) {
    lane = lane_along(graph_[value].shape, lane);
    if (const std::optional found = find(value, lane))
        return *found;
    if (const auto& constant = graph_[value].constant) {
        record(value, lay_out_constant(*constant, lane));
        return layouts(value).back();
    }
    const Layout source = layouts(value).at(0);
    Layout copied = create(value, lane);
    copy(source, copied);
    return copied;
}

Layout Store::create(ValueId value, Lane lane) {
    lane = lane_along(graph_[value].shape, lane);
    const std::optional part = place_in_concatenation(value, lane);
    record(value, part ? *part : allocate(Buffer::Kind::Scratch, graph_[value].shape, lane));
    return layouts(value).back();
}

std::optional<Layout> Store::place_in_concatenation(ValueId value, Lane lane) {
    const auto found = parts_.find(value);
    if (found == parts_.end())
        return std::nullopt;
    const Part part = found->second;
    parts_.erase(found); // its one chance: a later copy may come after the concatenation
    const ValueId whole = part.concat->output;
    const int64_t axis = std::get<Concat>(part.concat->op).axis;
    const Lane wanted = wanted_lane(whole).value_or(lane);
    if (layouts(whole).empty() && suits(*part.concat, lane) &&
        (wanted == lane || !can_concatenate(graph_, *part.concat, wanted)))
        create(whole, lane);
    if (layouts(whole).empty() || layouts(whole)[0].lane() != lane)
        return std::nullopt;
    return part_of(layouts(whole)[0], axis, part.start, graph_[value].shape);
}

Layout Store::allocate(Buffer::Kind kind, const Shape& shape, Lane lane) {
    const target::BufferId buffer = chain_.add_buffer(kind, packed_bytes(shape, lane));
    Layout layout = packed(shape, lane);
    layout.buffer = buffer;
    return layout;
}

Layout Store::lay_out_constant(const graph::Tensor& tensor, Lane lane) {
    Layout layout = allocate(Buffer::Kind::Constant, tensor.shape, lane);
    Buffer& buffer = chain_.buffers[layout.buffer];
    graph::retain(buffer.bytes);
    buffer.contents.resize(buffer.bytes / target::element_bytes);
    for (size_t index = 0; index < tensor.floats.size(); ++index) {
        int64_t offset = 0;
        auto outer = static_cast<int64_t>(index);
        for (size_t axis = tensor.shape.size(); axis-- > 0; outer /= tensor.shape[axis])
            offset += outer % tensor.shape[axis] * layout.strides[axis];
        buffer.contents[offset / target::element_bytes] = to_half(tensor.floats[index]);
    }
    return layout;
}

void Store::copy(const Layout& from, const Layout& to) {
    add_task({.work = target::Copy{}}, {from}, to);
}

void Store::copy(ValueId value, const Layout& to) {
    if (std::ranges::any_of(layouts(value), [&](const Layout& known) { return known.same_as(to); }))
        return;
    if (graph_[value].constant)
        copy(read(value, to.lane()), to);
    else
        copy(find(value, to.lane()).value_or(layouts(value).at(0)), to);
}

bool Store::suits(const Node& concat, Lane lane) const {
    const auto outer = parts_.find(concat.output);
    return can_concatenate(graph_, concat, lane) &&
           (outer == parts_.end() || wanted_lane(concat.output) ||
            can_concatenate(graph_, *outer->second.concat, lane));
}

Layout Store::part_of(const Layout& whole, int64_t axis, int64_t start, Shape shape) {
    return {whole.buffer, whole.offset + start * whole.strides[axis], std::move(shape),
            whole.strides};
}

} // namespace ane::lower
