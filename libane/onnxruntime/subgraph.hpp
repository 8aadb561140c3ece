// SPDX-License-Identifier: MIT
// Nodes that the provider has claimed, with the programs that they were last compiled to.
#pragma once

#include "libane/onnxruntime/variant.hpp"

#include <list>
#include <optional>

namespace ane::ort {

class Subgraph {
public:
    Subgraph(const Engine& engine, std::string title, Model model);

    /// Compiles now if the model leaves nothing to be known at run time, and lets go of it. Throws
    /// Error if the compiler or the device refuses.
    void compile_if_static();
    /// Learns the order in which the node that stands for it takes and gives its values.
    void connect(const OrtNode* fused);
    /// Any number of threads may call this at once.
    void run(OrtKernelContext* context);

private:
    std::shared_ptr<Variant> find(const Inputs& inputs);
    std::shared_ptr<Variant> find_or_compile(const Inputs& inputs);
    std::shared_ptr<Variant> compile_and_load(const Inputs& inputs);
    std::shared_ptr<Variant> load(const Blob& compiled, const Inputs& inputs);
    void keep_only(size_t count);
    void shed_instances();

    const Engine& engine_;
    std::string title_;
    Positions inputs_;
    Positions outputs_;

    /// Guards the next two. Holding it through a compilation keeps two threads from compiling one
    /// shape, and delays no run of a shape that is known.
    std::mutex compiling_;
    std::optional<Model> model_;
    std::set<std::string, std::less<>> deciding_; ///< The inputs whose values decide shapes.

    std::mutex listing_;                           ///< Guards the list.
    std::list<std::shared_ptr<Variant>> variants_; ///< The most recently used first.
};

} // namespace ane::ort
