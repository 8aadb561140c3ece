// SPDX-License-Identifier: MIT
#include "libane/runtime/workspace.hpp"

#include "compiler/support/arithmetic.hpp"
#include "compiler/support/half.hpp"
#include "libane/runtime/misuse.hpp"

#include <algorithm>
#include <numeric>

namespace ane::runtime {
namespace {

template <typename Element>
drm_ane_array array_of(const Element* first, size_t count) {
    return {sizeof(Element), static_cast<uint32_t>(count), reinterpret_cast<uintptr_t>(first)};
}

/// DMA moves whole units, and a binding cannot be empty.
uint64_t bound_bytes(const program::Buffer& buffer) {
    return align_up(std::max<int64_t>(buffer.bytes, 1), DRM_ANE_BINDING_ALIGNMENT);
}

} // namespace

Workspace::Workspace(std::shared_ptr<const LoadedProgram> program, size_t entry, int64_t priority)
    : program_(std::move(program)), loaded_(pick(program_->entries(), entry, "entry point")),
      entry_(loaded_.entry), routes_(loaded_.routes), priority_(priority),
      job_numbers_(loaded_.segments.size()), tensors_(entry_.values.size()) {
    open_context();
    for (const LoadedSegment& segment : loaded_.segments)
        requests_.reserve(segment.jobs.size());
    for (const program::Buffer& buffer : entry_.buffers) {
        const bool is_shared = buffer.role == program::Buffer::Role::Cache && program_->cache();
        slots_.push_back({is_shared ? nullptr : std::make_shared<Buffer>(device(), buffer.bytes)});
    }
    for (graph::ValueId id = 0; id < tensors_.size(); ++id)
        if (routes_.read_on_host[id] && !entry_.values[id].constant)
            make_room(id);
    for (const program::Segment& segment : entry_.segments)
        if (const auto* host = std::get_if<program::HostSegment>(&segment))
            for (const graph::Node& node : host->nodes) {
                make_room(node.output);
                operands_.reserve(node.inputs.size());
            }
}

void Workspace::make_room(graph::ValueId id) {
    const graph::Value& largest = entry_.values[routes_.homes[id]];
    graph::Tensor& home = tensors_[routes_.homes[id]];
    if (room_in(home).count == 0)
        home = graph::Tensor::zeros(largest.type, largest.shape);
    home.shape.reserve(entry_.values[id].shape.size());
}

graph::Tensor& Workspace::move_in(graph::ValueId id) {
    const graph::Value& value = entry_.values[id];
    graph::Tensor& home = tensors_[routes_.homes[id]];
    home.type = value.type;
    home.shape = value.shape;
    const auto count = static_cast<size_t>(graph::element_count(value.shape));
    if (graph::is_float(value.type))
        home.floats.resize(count);
    else
        home.integers.resize(count);
    return home;
}

size_t Workspace::count_of(const graph::Port& port, std::string_view side, graph::ElementType type,
                           size_t bytes) const {
    const graph::Shape& whole = entry_.values[port.value].shape;
    size_t count = 1;
    for (int64_t axis = 0; axis < std::ssize(whole); ++axis)
        count *= port.length && axis == port.length_axis ? valid_length(port) : whole[axis];
    if (bytes != count * graph::element_bytes(type)) {
        graph::Shape shape = whole;
        if (port.length)
            shape[port.length_axis] = valid_length(port);
        throw InputError("{} '{}' has shape {}, which as {} takes {} bytes, not {}", side,
                         port.name, graph::to_string(shape), graph::type_name(type),
                         count * graph::element_bytes(type), bytes);
    }
    return count;
}

void Workspace::set_input(size_t index, graph::ElementType type, std::span<const std::byte> bytes) {
    const graph::Port& port = pick(entry_.inputs, index, "input");
    const Source from{type, bytes.data(), count_of(port, "input", type, bytes.size())};
    const graph::ElementType declared = entry_.values[port.value].type;
    for (const program::Placement* placement : routes_.inputs[index])
        scatter(from, declared, *placement, slots_[placement->buffer].data());
    if (routes_.read_on_host[port.value])
        convert(from, declared, room_in(tensors_[port.value]));
}

void Workspace::get_output(size_t index, graph::ElementType type,
                           std::span<std::byte> bytes) const {
    const graph::Port& port = pick(entry_.outputs, index, "output");
    const Target to{type, bytes.data(), count_of(port, "output", type, bytes.size())};
    if (const auto& places = routes_.outputs[index]; !places.empty())
        gather(*places.back(), slots_[places.back()->buffer].data(), to);
    else if (port.length)
        get_valid_part(port, to);
    else
        convert(elements_of(tensor(port.value)), to);
}

int64_t Workspace::valid_length(const graph::Port& output) const {
    return std::clamp<int64_t>(tensor(output.length.value()).integers.at(0), 0,
                               entry_.values[output.value].shape[output.length_axis]);
}

void Workspace::get_valid_part(const graph::Port& output, Target to) const {
    if (to.count == 0)
        return;
    const graph::Tensor& whole = tensor(output.value);
    const Source from = elements_of(whole);
    const size_t runs = std::reduce(whole.shape.begin(), whole.shape.begin() + output.length_axis,
                                    int64_t{1}, std::multiplies());
    const size_t kept = to.count / runs;
    for (size_t run = 0; run < runs; ++run)
        convert(from.part(run * (from.count / runs), kept), to.part(run * kept, kept));
}

int64_t Workspace::output_length(size_t index) const {
    const graph::Port& port = pick(entry_.outputs, index, "output");
    if (!port.length)
        throw InputError("output '{}' has a fixed shape", port.name);
    return valid_length(port);
}

std::vector<Overflow> Workspace::overflows() const {
    const std::vector<TaskFacts>& tasks = loaded_.tasks;
    std::vector<Overflow> all;
    for (size_t index = 0; index < job_numbers_.size(); ++index) {
        const LoadedSegment& segment = loaded_.segments[index];
        for (size_t job = 0; job < segment.jobs.size(); ++job) {
            const size_t first =
                std::ranges::lower_bound(tasks, segment.first_job + job, {}, &TaskFacts::job) -
                tasks.begin();
            for (const auto& [task, in_accumulator] :
                 device()->transport().overflows(context_->handle(), job_numbers_[index] + job))
                all.push_back({first + task, in_accumulator});
        }
    }
    return all;
}

void Workspace::reset_state() {
    for (size_t i = 0; i < slots_.size(); ++i)
        if (entry_.buffers[i].role == program::Buffer::Role::State)
            std::fill_n(slots_[i].data(), entry_.buffers[i].bytes, std::byte{0});
}

const Slot& Workspace::slot(size_t index) const {
    return pick(slots_, index, "slot");
}

void Workspace::bind(size_t index, Slot slot) {
    const uint64_t needed = bound_bytes(pick(entry_.buffers, index, "slot"));
    const size_t size = slot.buffer->size();
    if (slot.buffer->object().device() != program_->device())
        throw InputError("the buffer belongs to another device handle than the program");
    if (slot.offset % DRM_ANE_BINDING_ALIGNMENT != 0)
        throw InputError("offset {} is not a multiple of {}", slot.offset,
                         DRM_ANE_BINDING_ALIGNMENT);
    if (slot.offset > size || needed > size - slot.offset)
        throw InputError("slot {} needs {} bytes from offset {}, but the buffer has {} in all",
                         index, needed, slot.offset, size);
    slots_[index] = std::move(slot);
}

void Workspace::bind_cache(const Slot& window) {
    for (size_t i = 0; i < slots_.size(); ++i)
        if (entry_.buffers[i].role == program::Buffer::Role::Cache)
            bind(i, window);
}

void Workspace::submit_only_segment(JobFence& fence) {
    submit(std::get<program::EngineSegment>(entry_.segments.front()), 0, fence);
}

void Workspace::run_segments(JobFence& fence, graph::Evaluator& evaluator) {
    // State that the host reads too has changed since the caller set it.
    for (const auto& places : routes_.inputs)
        if (!places.empty())
            fetch(*places.front());
    oversized_node_ = nullptr;
    size_t index = 0;
    for (const program::Segment& segment : entry_.segments) {
        if (const auto* host = std::get_if<program::HostSegment>(&segment))
            for (const graph::Node& node : host->nodes)
                run_node(node, evaluator);
        else
            run_on_engine(std::get<program::EngineSegment>(segment), index++, fence);
    }
}

const graph::Tensor& Workspace::tensor(graph::ValueId id) const {
    const auto& constant = entry_.values[id].constant;
    return constant ? *constant : tensors_[routes_.homes[id]];
}

void Workspace::fetch(const program::Placement& placement) {
    if (routes_.read_on_host[placement.value])
        gather(placement, slots_[placement.buffer].data(), room_in(move_in(placement.value)));
}

void Workspace::open_context() {
    context_ = std::make_shared<DriverObject>(create_context(device(), priority_));
}

void Workspace::submit(const program::EngineSegment& segment, size_t index, JobFence& fence) {
    std::array<drm_ane_binding, DRM_ANE_MAX_BINDINGS> bindings;
    size_t count = 0;
    const auto bind_whole = [&](uint32_t bar, const Buffer& buffer) {
        bindings.at(count++) = {bar, buffer.object().handle(), 0, buffer.size()};
    };
    bind_whole(ANE_BAR_CONSTANTS, program_->weights());
    for (const auto& [bar, buffer] : program_->borrowed_weights())
        bind_whole(bar, *buffer);
    for (const auto& [bar, slot] : segment.bindings)
        bindings.at(count++) = {bar, slots_[slot].buffer->object().handle(), slots_[slot].offset,
                                bound_bytes(entry_.buffers[slot])};

    requests_.clear();
    for (const DriverObject& job : loaded_.segments[index].jobs)
        requests_.push_back(
            {.program = job.handle(), .bindings = array_of(bindings.data(), count)});
    // A context's jobs end in order.
    const drm_ane_sync signal = {.handle = fence.sync_object()};
    requests_.back().out_syncs = array_of(&signal, 1);
    drm_ane_job_submit submission = {.jobs = array_of(requests_.data(), requests_.size())};
    const auto attempt = [&] {
        submission.context = context_->handle();
        return device()->transport().ioctl(DRM_IOCTL_ANE_JOB_SUBMIT, &submission);
    };
    int error = attempt();
    if (error == -ECANCELED) {
        // The driver has banned the context, because an earlier job of it hung.
        open_context();
        error = attempt();
    }
    device()->check_offer(DRM_IOCTL_ANE_JOB_SUBMIT, error, "run the program");
    ++submits_;
    job_numbers_[index] = submission.first_job;
    fence.follow(context_, submission.first_job, requests_.size());
}

void Workspace::run_on_engine(const program::EngineSegment& segment, size_t index,
                              JobFence& fence) {
    for (const program::Placement& placement : segment.inputs)
        if (!routes_.resident_inputs.contains(&placement)) {
            check_range(placement.value);
            scatter(elements_of(tensor(placement.value)), placement,
                    slots_[placement.buffer].data());
        }
    submit(segment, index, fence);
    fence.wait(forever);
    fence.rethrow();
    for (const program::Placement& placement : segment.outputs)
        fetch(placement);
}

void Workspace::check_range(graph::ValueId id) {
    if (oversized_node_ || std::ranges::none_of(tensor(id).floats, overflows_half))
        return;
    for (const program::Segment& segment : entry_.segments)
        if (const auto* host = std::get_if<program::HostSegment>(&segment))
            for (const graph::Node& node : host->nodes)
                if (node.output == id)
                    oversized_node_ = &node;
}

void Workspace::run_node(const graph::Node& node, graph::Evaluator& evaluator) try {
    operands_.clear();
    for (const graph::ValueId id : node.inputs)
        operands_.push_back(&tensor(id));
    evaluator.run(node, operands_, move_in(node.output), device()->threads());
} catch (const InputError& error) {
    throw InputError("node '{}' ({}): {}", node.origin.name, node.origin.op, error.what());
}

} // namespace ane::runtime
