// SPDX-License-Identifier: MIT
#include "compiler/prepare.hpp"

#include "compiler/fuse/fuse.hpp"
#include "compiler/graph/allowance.hpp"
#include "compiler/legalize/legalize.hpp"
#include "compiler/precision/eviction.hpp"
#include "compiler/precision/inputs.hpp"
#include "compiler/precision/precision.hpp"
#include "compiler/support/error.hpp"

#include <algorithm>
#include <set>

namespace ane::compiler {
namespace {

using graph::Graph;
using graph::Node;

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
    Graph fused; ///< Only if it is to be dumped.
    Graph legal;
};

/// Leaves the functions that the engine computes as wholes, each within fp16's range.
void make_safe(Graph& graph, const rewrite::NodeFilter& on_engine, const Options& options) {
    precision::zero_hidden_rows(graph, on_engine);
    if (options.rescale)
        precision::lift_hidden_rows(graph, on_engine, precision::Masks::Constant);
    precision::saturate_masks(graph, on_engine);
    if (options.rescale)
        precision::lift_hidden_rows(graph, on_engine, precision::Masks::Computed);
    legalize::restate(graph, on_engine);
    fuse::recognize(graph, on_engine);
    legalize::expand_functions(graph, on_engine);
    const std::vector ranges = options.rescale
                                   ? precision::measure_ranges(graph, options.calibration)
                                   : std::vector<float>();
    precision::shrink_large_values(graph, on_engine, ranges);
    precision::protect_squares(graph, on_engine, ranges, options.rescale && options.attested_only);
    if (options.rescale)
        precision::split_gates(graph, on_engine, ranges);
}

bool forbids_host(const Options& options) {
    return options.host_use == HostUse::Never || options.plain_surfaces;
}

partition::Placement by_constraints(Graph graph, const partition::Placement& assumed,
                                    partition::Placement placement) {
    precision::saturate_masks(graph, [&](const Node& node) { return !assumed.on_host(node); });
    return partition::place_by_constraints(graph, std::move(placement));
}

/// Some checks depend on where other nodes run, so this repeats until none moves a further one.
partition::Placement place(const Graph& graph, const precision::InputFindings& findings,
                           const Options& options, partition::Placement& required) {
    required = by_constraints(graph, {}, std::move(required));
    findings.evict(required);
    while (true) {
        graph::spend(256 * std::ssize(graph.nodes));
        partition::Placement placement =
            partition::place_by_preference(graph, required, forbids_host(options));
        partition::Placement checked = by_constraints(graph, placement, placement);
        findings.evict(checked);
        bool settled = true;
        for (const Node& node : graph.nodes)
            if (checked.on_host(node) && !placement.on_host(node)) {
                required.send_to_host(node, checked.reason(node));
                settled = false;
            }
        if (settled)
            return placement;
    }
}

std::vector<precision::Sample> known_inputs(const Options& options) {
    std::vector<precision::Sample> known = options.calibration;
    if (options.rescale && !forbids_host(options))
        known.insert(known.end(), options.expected_inputs.begin(), options.expected_inputs.end());
    return known;
}

/// Rewriting changes what overflows, so calibration judges its result, and it starts again whenever
/// that moves nodes to the host.
Rewritten place_and_rewrite(const Graph& imported, const Options& options) {
    Rewritten result;
    partition::Placement required;
    if (options.host_use == HostUse::Always)
        for (const Node& node : imported.nodes)
            required.send_to_host(node, "the whole model was asked to run on the host");
    const precision::InputFindings findings(imported, known_inputs(options));
    const auto on_engine = [&](const Node& node) { return !result.placement.on_host(node); };
    std::vector<float> ranges;
    do {
        result.placement = place(imported, findings, options, required);
        result.legal = imported;
        make_safe(result.legal, on_engine, options);
        fuse::run(result.legal, on_engine);
        fuse::absorb_norm_gains(result.legal, on_engine,
                                options.weights == target::WeightFormat::Fp16);
        if (options.dump_phase == "fuse")
            result.fused = result.legal;
        if (options.expose_layers)
            expose_layers(result.legal);
        legalize::run(result.legal, on_engine, options.attested_only);
        ranges = precision::measure_ranges(result.legal, options.calibration);
    } while (precision::evict_overflows(result.legal, ranges, result.placement, options.rescale,
                                        required));
    if (options.rescale)
        precision::scale_sums(result.legal, on_engine, ranges);
    const auto grows = [](const StatePair& state) { return state.growth_axis.has_value(); };
    fuse::tidy(result.legal, on_engine, std::ranges::any_of(options.states, grows));
    return result;
}

} // namespace

partition::Placement prepare(Graph& graph, const Options& options, program::Entry& entry) {
    graph.prune();
    partition::number_steps(graph);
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

} // namespace ane::compiler
