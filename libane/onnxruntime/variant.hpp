// SPDX-License-Identifier: MIT
// A subgraph's program for one set of input shapes.
#pragma once

#include "libane/onnxruntime/engine.hpp"

#include <ane/compiler.hpp>

#include <map>
#include <mutex>
#include <set>

namespace ane::ort {

/// By name. They are the subgraph's own, in one run.
using Inputs = std::map<std::string_view, Tensor>;
/// The position of each value among the inputs, or the outputs, of ONNX Runtime's fused node.
using Positions = std::map<std::string, size_t, std::less<>>;

/// Any number of threads may run it at once.
class Variant {
public:
    /// An input that the program lacks was compiled into it, with the value that it has here.
    Variant(const Engine& engine, const Blob& compiled, const Inputs& inputs);

    bool suits(const Inputs& inputs) const;
    const Program& program() const { return program_; }

    void run(const Inputs& inputs, OrtKernelContext* context, const Positions& outputs);
    /// Takes away the idle instances whose buffers do not fit in `room`, and reduces that by the
    /// others'. It keeps the `least` in any case.
    void shed_instances(uint64_t& room, size_t least, std::vector<Instance>& shed);

private:
    Instance take_instance();
    void warn_once(const std::string& subject, std::string_view what);
    void report_overflows(Instance& instance);

    const Engine& engine_;
    Program program_;
    std::vector<ane_tensor_info> inputs_ = program_.inputs();
    std::vector<ane_tensor_info> outputs_ = program_.outputs();
    bool uses_engine_ = program_.describe_entry().task_count > 0;
    uint64_t instance_bytes_ = program_.describe_entry().buffer_bytes;
    std::map<std::string, Shape> shapes_;
    std::map<std::string, std::string> fixed_values_;

    std::mutex mutex_; ///< Guards the two below.
    std::vector<Instance> idle_;
    std::set<std::string> reported_;
};

} // namespace ane::ort
