// SPDX-License-Identifier: MIT
// The execution provider of one session: ONNX Runtime's callbacks, over claims and subgraphs.
#pragma once

#include "libane/onnxruntime/subgraph.hpp"

namespace ane::ort {

class Provider : public OrtEp {
public:
    Provider(const OrtSessionOptions* session, const OrtLogger* logger);

    /// Then nothing of it may be run or freed.
    bool is_forked() const { return engine_.is_forked(); }

private:
    void offer(const OrtGraph* graph, OrtEpGraphSupportInfo* support);
    OrtNodeComputeInfo* hand_over(const OrtGraph* members, const OrtNode* fused);

    Engine engine_;
    bool can_claim_ = true;
    /// Claimed from the latest graph and not yet handed over, by the lowest ID of their nodes.
    std::map<size_t, std::unique_ptr<Subgraph>> offered_;
};

} // namespace ane::ort
