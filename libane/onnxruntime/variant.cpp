// SPDX-License-Identifier: MIT
#include "libane/onnxruntime/variant.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

namespace ane::ort {
namespace {

constexpr float largest_half = 65504;
constexpr uint16_t largest_half_bits = 0x7bff;

ane_program_options sharing() {
    auto options = ANE_SIZED(ane_program_options);
    options.flags = ANE_PROGRAM_SHARE_WEIGHTS;
    return options;
}

/// Magnitudes order as their bits do, with NaN last, and integers vectorise where floats would not.
template <typename Bits>
bool any_above(std::string_view bytes, Bits limit) {
    constexpr Bits magnitude = std::numeric_limits<Bits>::max() >> 1;
    Bits found = 0;
    for (size_t at = 0; at < bytes.size(); at += sizeof(Bits)) {
        Bits bits;
        std::memcpy(&bits, &bytes[at], sizeof bits);
        found |= limit - (bits & magnitude);
    }
    return found > magnitude;
}

/// NaN and infinities always count. `limit` is at least fp16's.
bool has_float_beyond(ane_type type, std::string_view bytes, float limit) {
    if (type == ANE_TYPE_FLOAT16)
        return any_above(bytes, largest_half_bits);
    if (type == ANE_TYPE_FLOAT64)
        return any_above(bytes, std::bit_cast<uint64_t>(double{limit}));
    return type == ANE_TYPE_FLOAT32 && any_above(bytes, std::bit_cast<uint32_t>(limit));
}

} // namespace

Variant::Variant(const Engine& engine, const Blob& compiled, const Inputs& inputs)
    : engine_(engine), program_(engine.device, compiled.data(), compiled.size(), sharing()) {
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
        if (uses_engine_ && has_float_beyond(input.type, input.bytes, largest_half))
            warn_once(fmt::format("input '{}'", inputs_[i].name),
                      "has a NaN or a value beyond fp16's 65504");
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
        auto* data = static_cast<char*>(get<void*>(api->GetTensorMutableData, value));
        const auto bytes = get<size_t>(api->GetTensorSizeInBytes, value);
        instance.get_output(i, output.type, data, bytes);
        // On a real engine this is the only sign of an overflow.
        if (uses_engine_ &&
            has_float_beyond(output.type, {data, bytes}, std::numeric_limits<float>::max()))
            warn_once(fmt::format("output '{}'", output.name), "has infinite or NaN values");
    }
    report_overflows(instance);
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(instance));
}

void Variant::shed_instances(uint64_t& room, size_t least, std::vector<Instance>& shed) {
    const std::scoped_lock lock(mutex_);
    while (idle_.size() > least && idle_.size() * instance_bytes_ > room) {
        shed.push_back(std::move(idle_.back()));
        idle_.pop_back();
    }
    room -= std::min(room, idle_.size() * instance_bytes_);
}

/// Or a camera's stream would fill the log.
void Variant::warn_once(const std::string& subject, std::string_view what) {
    const std::scoped_lock lock(mutex_);
    if (reported_.insert(subject).second)
        engine_.log.warn(fmt::format("{} {}, so the results may be wrong; scale the input down, "
                                     "or run this model on another provider",
                                     subject, what));
}

void Variant::report_overflows(Instance& instance) {
    const auto warn = [&](const char* node, const char* what) {
        warn_once(fmt::format("node '{}'", node), what);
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
