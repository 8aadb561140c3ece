// SPDX-License-Identifier: MIT
#include "libane/onnxruntime/provider.hpp"

#include "libane/onnxruntime/claim.hpp"

#include <algorithm>
#include <array>

namespace ane::ort {
namespace {

struct Kernel : OrtNodeComputeInfo {
    explicit Kernel(std::unique_ptr<Subgraph> claimed)
        : OrtNodeComputeInfo{}, subgraph(std::move(claimed)) {
        ort_version_supported = api_version;
        CreateState = [](OrtNodeComputeInfo* self, OrtNodeComputeContext*,
                         void** state) -> OrtStatus* {
            *state = static_cast<Kernel*>(self)->subgraph.get();
            return nullptr;
        };
        Compute = [](OrtNodeComputeInfo*, void* state, OrtKernelContext* context) {
            return guard([&] { static_cast<Subgraph*>(state)->run(context); });
        };
        ReleaseState = [](OrtNodeComputeInfo*, void*) {};
    }

    std::unique_ptr<Subgraph> subgraph;
};

/// These versions number fused nodes from 0 in each offer, and then fail on the equal names.
bool takes_one_offer() {
    constexpr std::array versions = {"1.24.0", "1.24.1", "1.24.2", "1.24.3"};
    return std::ranges::count(versions, runtime_version) > 0;
}

size_t lowest_id(const std::vector<const OrtNode*>& nodes) {
    size_t lowest = SIZE_MAX;
    for (const OrtNode* node : nodes)
        lowest = std::min(lowest, get<size_t>(api->Node_GetId, node));
    return lowest;
}

} // namespace

Provider::Provider(const OrtSessionOptions* session, const OrtLogger* logger)
    : OrtEp{}, engine_(session, logger) {
    // The mock is slower than the CPU provider, so nobody should get it without asking.
    const DeviceDescription device = engine_.device.describe();
    can_claim_ = engine_.settings.device != "auto" || !device.name.starts_with("mock");
    if (!can_claim_)
        engine_.log.warn(fmt::format("ONNX Runtime runs the whole model: {}. To try the mock, set "
                                     "the provider's option 'device', or ANE_DEVICE, to mock",
                                     device.problem));
    if (!device.notice.empty())
        engine_.log.warn(device.notice);

    ort_version_supported = api_version;
    GetName = [](const OrtEp*) noexcept { return provider_name; };
    GetCapability = [](OrtEp* self, const OrtGraph* graph,
                       OrtEpGraphSupportInfo* support) noexcept {
        return guard([&] { static_cast<Provider*>(self)->offer(graph, support); });
    };
    Compile = [](OrtEp* self, const OrtGraph** graphs, const OrtNode** fused, size_t count,
                 OrtNodeComputeInfo** kernels, OrtNode**) noexcept {
        return guard([&] {
            for (size_t i = 0; i < count; ++i)
                kernels[i] = static_cast<Provider*>(self)->hand_over(graphs[i], fused[i]);
        });
    };
    ReleaseNodeComputeInfos = [](OrtEp* self, OrtNodeComputeInfo** kernels, size_t count) noexcept {
        if (static_cast<Provider*>(self)->is_forked())
            return;
        for (size_t i = 0; i < count; ++i)
            delete static_cast<Kernel*>(kernels[i]);
    };
}

void Provider::offer(const OrtGraph* handle, OrtEpGraphSupportInfo* support) {
    offered_.clear();
    const bool is_nested = get<const OrtNode*>(api->Graph_GetParentNode, handle) != nullptr;
    if (!can_claim_ || (is_nested && takes_one_offer()))
        return;
    const Graph graph(handle);
    OrtNodeFusionOptions options = {};
    options.ort_version_supported = api_version;
    options.drop_constant_initializers = true;
    for (auto& [members, subgraph] : claim(engine_, graph)) {
        std::vector<const OrtNode*> nodes;
        for (const size_t member : members)
            nodes.push_back(graph.nodes[member].handle);
        check(api->GetEpApi()->EpGraphSupportInfo_AddNodesToFuse(support, nodes.data(),
                                                                 nodes.size(), &options));
        offered_[lowest_id(nodes)] = std::move(subgraph);
    }
}

OrtNodeComputeInfo* Provider::hand_over(const OrtGraph* members, const OrtNode* fused) {
    auto offer = offered_.extract(
        lowest_id(list<const OrtNode*>(api->Graph_GetNumNodes, api->Graph_GetNodes, members)));
    if (!offer)
        throw Error(ANE_ERROR_INTERNAL, "ONNX Runtime assigned nodes that were not claimed");
    offer.mapped()->connect(fused);
    can_claim_ = !takes_one_offer();
    return new Kernel(std::move(offer.mapped()));
}

} // namespace ane::ort
