// SPDX-License-Identifier: MIT
#include "libane/runtime/needs.hpp"

#include "compiler/graph/demand.hpp"
#include "compiler/support/error.hpp"
#include "compiler/target/limits.hpp"

namespace ane::runtime {
namespace {

/// Refuses as soon as the total is too large, so that it cannot overflow.
void add_host_bytes(int64_t bytes, int64_t& total) {
    if ((total += bytes) > graph::most_run_bytes)
        throw InputError("the program's tensors need at least {} MiB on the host, and the limit is "
                         "{} GiB; compile the model for a smaller input or batch",
                         total >> 20, graph::most_run_bytes >> 30);
}

void check_buffers(const program::Entry& entry, size_t weight_bytes) {
    auto total = static_cast<int64_t>(weight_bytes);
    for (const program::Buffer& buffer : entry.buffers)
        total += buffer.bytes;
    if (total > target::address_space_bytes)
        throw InputError("the program's weights and buffers need {} MiB, and the limit is the "
                         "engine's 3.5 GiB of addresses; compile the model for a smaller input",
                         total >> 20);
}

/// The caller has an array for each, even where several are one value.
void check_ports(const program::Entry& entry) {
    int64_t total = 0;
    for (const auto* ports : {&entry.inputs, &entry.outputs})
        for (const graph::Port& port : *ports) {
            const graph::Value& value = entry.values[port.value];
            add_host_bytes(graph::element_count(value.shape) * int64_t(element_bytes(value.type)),
                           total);
        }
}

void check_host(const program::Entry& entry, const Routes& routes) {
    std::vector<bool> on_host = routes.read_on_host;
    int64_t steps = 0;
    for (const program::Segment& segment : entry.segments)
        if (const auto* host = std::get_if<program::HostSegment>(&segment))
            for (const graph::Node& node : host->nodes) {
                graph::add_run_steps(node, entry.values, steps);
                on_host[node.output] = true;
            }
    int64_t total = 0;
    for (graph::ValueId id = 0; id < entry.values.size(); ++id)
        if (const graph::Value& value = entry.values[id];
            on_host[id] && !value.constant && routes.homes[id] == id)
            add_host_bytes(graph::host_bytes(value.type, value.shape), total);
}

} // namespace

void check_needs(const program::Entry& entry, const Routes& routes, size_t weight_bytes) {
    check_buffers(entry, weight_bytes);
    check_ports(entry);
    check_host(entry, routes);
}

} // namespace ane::runtime
