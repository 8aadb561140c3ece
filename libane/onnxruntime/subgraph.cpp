// SPDX-License-Identifier: MIT
#include "libane/onnxruntime/subgraph.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace ane::ort {
namespace {

Positions positions_of(const std::vector<const OrtValueInfo*>& values) {
    Positions positions;
    for (size_t i = 0; i < values.size(); ++i)
        positions.emplace(get<const char*>(api->GetValueInfoName, values[i]), i);
    return positions;
}

Array copy_of(const Tensor& tensor) {
    const auto* first = reinterpret_cast<const std::byte*>(tensor.bytes.data());
    return {tensor.type, tensor.shape, {first, first + tensor.bytes.size()}};
}

std::string describe(const Inputs& inputs) {
    std::vector<std::string> parts;
    for (const auto& [name, tensor] : inputs)
        parts.push_back(fmt::format("{} [{}]", name, fmt::join(tensor.shape, ",")));
    return parts.empty() ? "no input" : fmt::format("{}", fmt::join(parts, ", "));
}

struct Attempt {
    std::optional<Blob> compiled; ///< Nothing, if the model or the compiler is at fault.
    std::string refusal;
    const char* awaited_input = nullptr; ///< Its value would have helped.
};

Attempt attempt(const Compiler& compiler, ane_compile_options options) {
    auto missing = ANE_SIZED(ane_missing_info);
    options.missing = &missing;
    try {
        return {compiler.compile(options)};
    } catch (const Error& error) {
        if (error.kind() == ANE_ERROR_SYSTEM)
            throw;
        return {std::nullopt, error.what(), missing.value_of};
    }
}

} // namespace

Subgraph::Subgraph(const Engine& engine, std::string title, Model model)
    : engine_(engine), title_(std::move(title)), model_(std::move(model)) {
    for (const ane_tensor_info& input : model_->inputs())
        inputs_[input.name];
}

void Subgraph::compile_if_static() {
    Inputs inputs;
    for (const ane_tensor_info& input : model_->inputs()) {
        const Shape shape = shape_of(input);
        if ((input.flags & ANE_TENSOR_UNKNOWN_RANK) || std::ranges::count(shape, -1) > 0)
            return;
        // The model's own copy of the name is about to go.
        inputs[inputs_.find(input.name)->first].shape = shape;
    }
    const Attempt outcome = attempt(Compiler(*model_), engine_.settings.compile_options());
    if (outcome.compiled) {
        model_.reset();
        load(*outcome.compiled, inputs);
    } else if (!outcome.awaited_input) {
        throw Error(ANE_ERROR_INPUT, outcome.refusal);
    }
}

void Subgraph::connect(const OrtNode* fused) {
    const Positions offered =
        positions_of(list<const OrtValueInfo*>(api->Node_GetNumInputs, api->Node_GetInputs, fused));
    for (auto& [name, position] : inputs_)
        position = offered.at(name);
    outputs_ = positions_of(
        list<const OrtValueInfo*>(api->Node_GetNumOutputs, api->Node_GetOutputs, fused));
}

void Subgraph::run(OrtKernelContext* context) {
    if (engine_.is_forked())
        throw Error(ANE_ERROR_INPUT,
                    "this session was created before a fork; create it again in this process");
    Inputs inputs;
    for (const auto& [name, position] : inputs_)
        inputs.emplace(name, get<const OrtValue*>(api->KernelContext_GetInput, context, position));
    const std::shared_ptr known = find(inputs);
    (known ? known : find_or_compile(inputs))->run(inputs, context, outputs_);
    shed_instances();
}

/// The latest shape keeps one however large, or a camera's stream would allocate for each frame.
void Subgraph::shed_instances() {
    std::vector<Instance> shed; // Freed after the lock.
    const std::scoped_lock lock(listing_);
    uint64_t room = engine_.settings.max_idle_mib << 20;
    for (const std::shared_ptr<Variant>& variant : variants_)
        variant->shed_instances(room, variant == variants_.front() ? 1 : 0, shed);
}

std::shared_ptr<Variant> Subgraph::find(const Inputs& inputs) {
    const std::scoped_lock lock(listing_);
    const auto found =
        std::ranges::find_if(variants_, [&](const auto& each) { return each->suits(inputs); });
    if (found == variants_.end())
        return nullptr;
    variants_.splice(variants_.begin(), variants_, found);
    return *found;
}

std::shared_ptr<Variant> Subgraph::find_or_compile(const Inputs& inputs) {
    const std::scoped_lock lock(compiling_);
    if (std::shared_ptr compiled_meanwhile = find(inputs))
        return compiled_meanwhile;
    try {
        if (!model_)
            throw Error(ANE_ERROR_INPUT, "the model declares other shapes for these values; "
                                         "correct or remove its value_info");
        return compile_and_load(inputs);
    } catch (const Error& error) {
        const char* verb =
            error.kind() == ANE_ERROR_INPUT ? "cannot take" : "failed to prepare for";
        throw Error(error.kind(),
                    fmt::format("{} {} {}: {}", title_, verb, describe(inputs), error.what()));
    }
}

std::shared_ptr<Variant> Subgraph::compile_and_load(const Inputs& inputs) {
    Compiler compiler(*model_);
    for (const auto& [name, tensor] : inputs) {
        compiler.set_shape(std::string(name), tensor.shape);
        if (deciding_.contains(name))
            compiler.set_hint(std::string(name), copy_of(tensor));
    }
    ane_compile_options options = engine_.settings.compile_options();
    Attempt outcome = attempt(compiler, options);
    // A hint is part of the key in the cache on disk, so only those asked for are given.
    while (outcome.awaited_input && deciding_.insert(outcome.awaited_input).second) {
        compiler.set_hint(outcome.awaited_input, copy_of(inputs.at(outcome.awaited_input)));
        outcome = attempt(compiler, options);
    }
    try {
        if (outcome.compiled)
            return load(*outcome.compiled, inputs);
    } catch (const Error& error) {
        if (error.kind() != ANE_ERROR_INPUT) // It may pass.
            throw;
        outcome.refusal = error.what();
    }
    if (!engine_.settings.host_fallback)
        throw Error(ANE_ERROR_INPUT, outcome.refusal);
    outcome.compiled.reset();

    // It is too late to give the nodes back to ONNX Runtime.
    options.host_use = ANE_HOST_ALWAYS;
    options.flags &= ~uint64_t{ANE_COMPILE_CACHED};
    std::shared_ptr for_host = load(compiler.compile(options), inputs);
    engine_.log.warn(fmt::format("{} runs on the host for {}, as the engine cannot take it: {}",
                                 title_, describe(inputs), outcome.refusal));
    return for_host;
}

std::shared_ptr<Variant> Subgraph::load(const Blob& compiled, const Inputs& inputs) {
    keep_only(engine_.settings.max_shapes - 1);
    std::shared_ptr<Variant> variant;
    try {
        variant = std::make_shared<Variant>(engine_, compiled, inputs);
    } catch (const Error&) {
        // The other shapes' buffers may have filled the address space.
        keep_only(0);
        variant = std::make_shared<Variant>(engine_, compiled, inputs);
    }
    const ane_blob_info origin = compiled.describe();
    const ane_entry_info entry = variant->program().describe_entry();
    engine_.log.inform(
        fmt::format("{} {} for {}: {} tasks, {} host nodes, {} KiB of weights uploaded", title_,
                    origin.from_cache ? "came from the cache" : "was compiled", describe(inputs),
                    entry.task_count, entry.host_node_count,
                    variant->program().describe().uploaded_bytes >> 10));
    if (origin.warning)
        engine_.log.warn(origin.warning);
    for (const std::string& warning : variant->program().warnings())
        engine_.log.warn(warning);
    const std::scoped_lock lock(listing_);
    variants_.push_front(variant);
    return variant;
}

void Subgraph::keep_only(size_t count) {
    std::list<std::shared_ptr<Variant>> dropped; // Freed after the lock, as that takes time.
    const std::scoped_lock lock(listing_);
    while (variants_.size() > count)
        dropped.splice(dropped.end(), variants_, std::prev(variants_.end()));
}

} // namespace ane::ort
