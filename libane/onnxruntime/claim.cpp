// SPDX-License-Identifier: MIT
#include "libane/onnxruntime/claim.hpp"

#include "libane/onnxruntime/extract.hpp"
#include "libane/onnxruntime/partition.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace ane::ort {
namespace {

struct Verdict {
    uint64_t support = ANE_NODE_REFUSED;
    std::string reason; ///< Why it is left to ONNX Runtime, if it is.
};

bool has_type(const Node& node, ane_type type) {
    const auto is_such = [&](const Value* value) { return value && value->type == type; };
    return std::ranges::any_of(node.inputs, is_such) || std::ranges::any_of(node.outputs, is_such);
}

/// Those that can be put to the compiler as a model.
NodeSet find_candidates(const Graph& graph, std::vector<Verdict>& verdicts) {
    NodeSet candidates;
    const auto is_in_reach = [&](const Value* input) {
        return !input || input->can_cross() || input->is_constant ||
               (input->producer && std::ranges::binary_search(candidates, *input->producer));
    };
    for (size_t index = 0; index < graph.nodes.size(); ++index) {
        const Node& node = graph.nodes[index];
        if (!node.provider.empty())
            verdicts[index].reason = fmt::format("{} has it", node.provider);
        else if (node.has_subgraphs)
            verdicts[index].reason = "it is control flow";
        else if (has_type(node, ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING) ||
                 !std::ranges::all_of(node.inputs, is_in_reach))
            verdicts[index].reason = "one of its types is not supported";
        else
            candidates.push_back(index);
    }
    return candidates;
}

/// Returns the model of the candidates, if the compiler reads it at all.
std::optional<Model> ask_compiler(const Graph& graph, const NodeSet& candidates,
                                  std::vector<Verdict>& verdicts) {
    try {
        Model model = extract_model(graph, candidates);
        const std::vector nodes = model.nodes();
        for (size_t i = 0; i < candidates.size(); ++i)
            verdicts[candidates[i]] = {nodes.at(i).support, nodes[i].reason ? nodes[i].reason : ""};
        return model;
    } catch (const Error& error) {
        for (const size_t candidate : candidates)
            verdicts[candidate].reason = error.what();
        return std::nullopt;
    }
}

/// Arithmetic alone is not worth a job beside heavier work. In a model that has none, it is all
/// that the user can have meant.
std::vector<Role> choose_roles(const Graph& graph, std::vector<Verdict>& verdicts,
                               bool must_claim_all) {
    const bool has_heavier = std::ranges::any_of(verdicts, [](const Verdict& verdict) {
        return verdict.support == ANE_NODE_LAYER || verdict.support == ANE_NODE_HEAVY_HOST;
    });
    std::vector<Role> roles;
    for (size_t index = 0; index < verdicts.size(); ++index) {
        auto& [support, reason] = verdicts[index];
        const bool computes = support == ANE_NODE_LAYER || support == ANE_NODE_ARITHMETIC;
        if (computes && has_type(graph.nodes[index], ANE_TYPE_FLOAT64))
            reason = "it asks for float64, and the engine has only fp16";
        const bool is_forced = must_claim_all && support != ANE_NODE_REFUSED;
        const bool is_worth_a_job = support == (has_heavier ? ANE_NODE_LAYER : ANE_NODE_ARITHMETIC);
        if (is_forced || (reason.empty() && is_worth_a_job))
            roles.push_back(Role::Anchor);
        else
            roles.push_back(reason.empty() ? Role::Optional : Role::Left);
        if (reason.empty())
            reason = "by itself it is not worth a job";
    }
    return roles;
}

void report(const Engine& engine, const Graph& graph, const std::vector<Claim>& claims,
            const std::vector<Verdict>& verdicts) {
    std::vector<bool> claimed(graph.nodes.size());
    for (const Claim& each : claims)
        for (const size_t member : each.members)
            claimed[member] = true;
    std::map<std::string, size_t> left;
    for (size_t index = 0; index < claimed.size(); ++index) {
        const Node& node = graph.nodes[index];
        if (claimed[index] || node.provider == provider_name)
            continue;
        ++left[node.op];
        engine.log.detail(fmt::format("node '{}' ({}) is left to ONNX Runtime: {}", node.name,
                                      node.op, verdicts[index].reason));
    }
    std::vector<std::string> kinds;
    kinds.reserve(left.size());
    for (const auto& [op, count] : left)
        kinds.push_back(fmt::format("{} {}", count, op));
    const std::string summary =
        fmt::format("{} of {} nodes run on {}, in {} subgraph{}; ONNX Runtime runs {}",
                    std::ranges::count(claimed, true), claimed.size(),
                    engine.device.describe().name, claims.size(), claims.size() == 1 ? "" : "s",
                    kinds.empty() ? "none" : fmt::format("{}", fmt::join(kinds, ", ")));
    engine.log.summarize(graph.title, summary);
}

} // namespace

std::vector<Claim> claim(const Engine& engine, const Graph& graph) {
    std::vector<Verdict> verdicts(graph.nodes.size());
    const NodeSet candidates = find_candidates(graph, verdicts);
    std::optional whole = ask_compiler(graph, candidates, verdicts);
    std::vector subgraphs =
        partition(graph, choose_roles(graph, verdicts, engine.settings.must_claim_all));
    if (subgraphs.empty() || subgraphs.front() != candidates)
        whole.reset();

    std::vector<Claim> claims;
    for (NodeSet& members : subgraphs) {
        const std::string title = fmt::format("the subgraph that gives '{}'",
                                              graph.boundary_of(members).outputs.back()->name);
        try {
            auto subgraph = std::make_unique<Subgraph>(
                engine, title, whole ? std::move(*whole) : extract_model(graph, members));
            subgraph->compile_if_static();
            claims.push_back({std::move(members), std::move(subgraph)});
        } catch (const Error& error) {
            engine.log.warn(fmt::format("{} is left to ONNX Runtime: {}", title, error.what()));
            for (const size_t member : members)
                verdicts[member].reason = "its subgraph was refused";
        }
    }
    report(engine, graph, claims, verdicts);
    return claims;
}

} // namespace ane::ort
