// SPDX-License-Identifier: MIT
// The manifest's keys, listed once for reading and writing alike.
//
// Files must stay readable for good, so no key is ever renamed or given another meaning. A new key
// needs a default for the files that lack it. If an older reader would go wrong by ignoring it,
// raise the version of its operation, or else of the format.
#pragma once

#include "compiler/graph/names.hpp"
#include "compiler/program/program.hpp"

template <>
struct ane::graph::Names<ane::program::Buffer::Role> {
    static constexpr auto all =
        std::to_array<std::string_view>({"input", "output", "scratch", "state", "cache"});
};

namespace ane::program::schema {

/// The version of an operation's meaning and attributes.
template <typename Op>
constexpr int64_t operation_version = 1;

constexpr std::array<std::string_view, std::variant_size_v<Segment>> segment_names = {"engine",
                                                                                      "host"};

/// `Record` is `Type`, const when it is being written.
template <typename Record, typename Type>
concept Is = std::same_as<std::remove_const_t<Record>, Type>;

// Each overload calls io(key, member) for every stored member of one record.

void fields(auto& io, Is<graph::Sweep> auto& sweep) {
    io("stride", sweep.stride);
    io("dilation", sweep.dilation);
    io("pad_before", sweep.pad_before);
    io("pad_after", sweep.pad_after);
}

void fields(auto& io, Is<graph::Conv> auto& op) {
    io("sweep", op.sweep);
    io("groups", op.groups);
    io("scale", op.scale);
}

void fields(auto& io, Is<graph::Pool> auto& op) {
    io("kind", op.kind);
    io("window", op.window);
    io("sweep", op.sweep);
    io("overhang", op.overhang);
    io("padding_counts", op.padding_counts);
}

void fields(auto& /*io*/, Is<graph::MatMul> auto& /*op*/) {}

void fields(auto& io, Is<graph::Binary> auto& op) {
    io("kind", op.kind);
}

void fields(auto& io, Is<graph::Unary> auto& op) {
    io("kind", op.kind);
    io("alpha", op.alpha);
    io("beta", op.beta);
}

void fields(auto& io, Is<graph::Reduce> auto& op) {
    io("kind", op.kind);
    io("axes", op.axes);
}

void fields(auto& io, Is<graph::ArgExtreme> auto& op) {
    io("axis", op.axis);
    io("largest", op.largest);
    io("last_of_equals", op.last_of_equals);
}

void fields(auto& io, Is<graph::Softmax> auto& op) {
    io("axis", op.axis);
}

void fields(auto& io, Is<graph::Concat> auto& op) {
    io("axis", op.axis);
}

void fields(auto& io, Is<graph::Slice> auto& op) {
    io("starts", op.starts);
    io("steps", op.steps);
    io("sizes", op.sizes);
}

void fields(auto& io, Is<graph::Transpose> auto& op) {
    io("order", op.order);
}

void fields(auto& io, Is<graph::Reshape> auto& op) {
    io("shape", op.shape);
}

void fields(auto& io, Is<graph::Expand> auto& op) {
    io("shape", op.shape);
}

void fields(auto& io, Is<graph::Pad> auto& op) {
    io("before", op.before);
    io("after", op.after);
    io("mode", op.mode);
    io("value", op.value);
}

void fields(auto& io, Is<graph::Gather> auto& op) {
    io("axis", op.axis);
}

void fields(auto& io, Is<graph::Cast> auto& op) {
    io("type", op.type);
}

void fields(auto& /*io*/, Is<graph::Where> auto& /*op*/) {}

void fields(auto& io, Is<graph::Scatter> auto& op) {
    io("kind", op.kind);
    io("axis", op.axis);
}

void fields(auto& io, Is<graph::ArgSort> auto& op) {
    io("axis", op.axis);
    io("count", op.count);
    io("largest", op.largest);
}

void fields(auto& io, Is<graph::Cumulative> auto& op) {
    io("kind", op.kind);
    io("axis", op.axis);
}

void fields(auto& io, Is<graph::GridSample> auto& op) {
    io("mode", op.mode);
    io("padding", op.padding);
    io("align_corners", op.align_corners);
}

void fields(auto& io, Is<graph::RoiAlign> auto& op) {
    io("kind", op.kind);
    io("bins", op.bins);
    io("samples", op.samples);
    io("scale", op.scale);
    io("half_pixel", op.half_pixel);
}

void fields(auto& io, Is<graph::SuppressBoxes> auto& op) {
    io("most_per_class", op.most_per_class);
    io("centred", op.centred);
}

void fields(auto& io, Is<graph::Origin> auto& origin) {
    io("name", origin.name);
    io("op", origin.op);
}

void fields(auto& io, Is<graph::Node> auto& node) {
    io("operation", node.op);
    io("inputs", node.inputs);
    io("output", node.output);
    io("origin", node.origin);
    io("activation", node.activation);
}

void fields(auto& io, Is<graph::Value> auto& value) {
    io("name", value.name);
    io("type", value.type);
    io("shape", value.shape);
    io.constant("constant", value);
}

void fields(auto& io, Is<graph::Port> auto& port) {
    io("name", port.name);
    io("value", port.value);
    io.optional("length", port.length);
    if (port.length)
        io("length_axis", port.length_axis);
}

void fields(auto& io, Is<Dimension> auto& dimension) {
    io("size", dimension.size);
    io("stride", dimension.stride);
}

void fields(auto& io, Is<Placement> auto& placement) {
    io("value", placement.value);
    io("buffer", placement.buffer);
    io("offset", placement.offset);
    io("dimensions", placement.dimensions);
}

void fields(auto& io, Is<Buffer> auto& buffer) {
    io("role", buffer.role);
    io("bytes", buffer.bytes);
}

void fields(auto& io, Is<Binding> auto& binding) {
    io("bar", binding.bar);
    io("buffer", binding.buffer);
}

void fields(auto& io, Is<TaskNote> auto& note) {
    io("layer", note.layer);
    io("guess", note.guess);
}

void fields(auto& io, Is<EngineSegment> auto& segment) {
    io.tasks("tasks", segment.tasks.bytes);
    io("first_task_bytes", segment.tasks.first_task_bytes);
    io("task_count", segment.tasks.task_count);
    io("bindings", segment.bindings);
    io("inputs", segment.inputs);
    io("outputs", segment.outputs);
    io("notes", segment.notes);
    io.optional("breaks", segment.breaks);
}

void fields(auto& io, Is<HostSegment> auto& segment) {
    io("nodes", segment.nodes);
}

void fields(auto& io, Is<HostNode> auto& node) {
    io("origin", node.origin);
    io("reason", node.reason);
}

void fields(auto& io, Is<Entry> auto& entry) {
    io("name", entry.name);
    io("values", entry.values);
    io("inputs", entry.inputs);
    io("outputs", entry.outputs);
    io("buffers", entry.buffers);
    io("segments", entry.segments);
    io("host_nodes", entry.host_nodes);
    io("engine_macs", entry.engine_macs);
    io("host_macs", entry.host_macs);
}

void fields(auto& io, Is<CachePart> auto& part) {
    io("input", part.input);
    io("output", part.output);
    io("axis", part.axis);
    io("offset", part.offset);
    io("dimensions", part.dimensions);
}

void fields(auto& io, Is<Cache> auto& cache) {
    io("row_bytes", cache.row_bytes);
    io("buckets", cache.buckets);
    io("parts", cache.parts);
    io("mask", cache.mask);
    io.optional("positions", cache.positions);
    io("per_token", cache.per_token);
}

void fields(auto& io, Is<Program> auto& program) {
    io("entries", program.entries);
    io("warnings", program.warnings);
    io.optional("cache", program.cache);
}

} // namespace ane::program::schema
