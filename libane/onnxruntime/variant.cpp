// SPDX-License-Identifier: MIT
#include "libane/onnxruntime/variant.hpp"

#include <algorithm>

namespace ane::ort {

Variant::Variant(const Engine& engine, const Blob& compiled, const Inputs& inputs)
    : engine_(engine), program_(engine.device, compiled.data(), compiled.size()) {
    for (const auto& [name, tensor] : inputs) {
        shapes_.emplace(name, tensor.shape);
        if (std::ranges::count(inputs_, name, &ane_tensor_info::name) == 0)
            fixed_values_.emplace(name, tensor.bytes);
    }
    // A program whose memory cannot be had fails here, where there is still a way out.
    idle_.push_back(take_instance());
}

bool Variant::suits(const Inputs& inputs) const {
    const auto has_shape = [&](const auto& x) { return inputs.at(x.first).shape == x.second; };
    const auto has_value = [&](const auto& x) { return inputs.at(x.first).bytes == x.second; };
    return std::ranges::all_of(shapes_, has_shape) && std::ranges::all_of(fixed_values_, has_value);
}

Instance Variant::take_instance() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty())
        return Instance(program_, 0, engine_.settings.priority);
    Instance instance = std::move(idle_.back());
    idle_.pop_back();
    return instance;
}

void Variant::run(const Inputs& inputs, OrtKernelContext* context, const Positions& outputs) {
    Instance instance = take_instance();
    for (size_t i = 0; i < inputs_.size(); ++i) {
        const Tensor& input = inputs.at(inputs_[i].name);
        instance.set_input(i, input.type, input.bytes.data(), input.bytes.size());
    }
    instance.run();
    for (size_t i = 0; i < outputs_.size(); ++i) {
        const ane_tensor_info& output = outputs_[i];
        Shape shape = shape_of(output);
        if (output.flags & ANE_TENSOR_VARIES)
            detail::check(
                ane_instance_get_output_length(instance.get(), i, &shape.at(output.varying_axis)));
        auto* value = get<OrtValue*>(api->KernelContext_GetOutput, context, outputs.at(output.name),
                                     shape.data(), shape.size());
        instance.get_output(i, output.type, get<void*>(api->GetTensorMutableData, value),
                            get<size_t>(api->GetTensorSizeInBytes, value));
    }
    report_overflows(instance);
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(instance));
}

/// Once for each node, or a camera's stream would fill the log.
void Variant::report_overflows(Instance& instance) {
    const auto warn = [&](const char* node, const char* what) {
        const std::scoped_lock lock(mutex_);
        if (reported_.insert(node).second)
            engine_.log.warn(fmt::format("node '{}' {}, so the results may be wrong; scale the "
                                         "input down, or run this model on another provider",
                                         node, what));
    };
    const ane_run_info run = instance.describe_run();
    if (run.oversized_node)
        warn(run.oversized_node, "gave the engine a value that overflowed fp16");
    if (run.overflow_count == 0)
        return;
    const std::vector tasks = program_.tasks();
    for (const ane_overflow_info& overflow : instance.overflows()) {
        const char* node = tasks.at(overflow.task).layer;
        warn(node ? node : "", overflow.in_accumulator
                                   ? "overflowed the engine's accumulator, which holds 32768"
                                   : "overflowed fp16, which holds 65504");
    }
}

} // namespace ane::ort
