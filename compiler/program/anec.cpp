// SPDX-License-Identifier: MIT
// Between a program and an .anec file.
#include "compiler/program/anec_binding.hpp"
#include "compiler/program/layout.hpp"
#include "compiler/program/readers.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/file.hpp"
#include "compiler/support/half.hpp"

#include <algorithm>

namespace ane::program {
namespace {

constexpr int64_t element_bytes = sizeof(Half);

std::array<Dimension, 4> axes_of(const AnecGeometry& geometry) {
    const auto [n, c, h, w, plane_stride, row_stride] =
        std::bit_cast<std::array<int64_t, 6>>(geometry);
    int64_t batch_stride = 0;
    if (__builtin_mul_overflow(c, plane_stride, &batch_stride))
        throw InputError("the header is damaged: a tensor's stride is out of range");
    return {{{n, batch_stride}, {c, plane_stride}, {h, row_stride}, {w, element_bytes}}};
}

/// The distance in bytes from a placement's first element to element `index`.
int64_t offset_of(const Placement& placement, int64_t index) {
    int64_t offset = 0;
    for (auto axis = placement.dimensions.rbegin(); axis != placement.dimensions.rend(); ++axis) {
        offset += index % axis->size * axis->stride;
        index /= axis->size;
    }
    return offset;
}

std::array<int64_t, 4> as_nchw(const graph::Shape& shape) {
    const auto first = std::ranges::find_if(shape, [](int64_t size) { return size != 1; });
    if (shape.end() - first > 4 || graph::element_count(shape) == 0)
        throw InputError("its shape {} is not one of four axes or fewer, none of them empty",
                         graph::to_string(shape));
    std::array<int64_t, 4> nchw = {1, 1, 1, 1};
    std::copy_backward(first, shape.end(), nchw.end());
    return nchw;
}

AnecGeometry geometry_of(const Placement& placement, const graph::Shape& shape) {
    const auto [n, c, h, w] = as_nchw(shape);
    // A placement need not mention an axis of length 1, but old readers divide by every stride.
    const int64_t single_row =
        n * c > 1 ? offset_of(placement, h * w) : align_up(w * element_bytes, ANE_DMA_ALIGNMENT);
    const int64_t row_stride = h > 1 ? offset_of(placement, w) : single_row;
    const int64_t plane_stride = n * c > 1 ? offset_of(placement, h * w) : h * row_stride;
    const auto geometry =
        std::bit_cast<AnecGeometry>(std::array{n, c, h, w, plane_stride, row_stride});

    const auto same = [](const Dimension& a, const Dimension& b) {
        return a.size == b.size && a.stride == b.stride;
    };
    if (placement.offset != 0 ||
        !std::ranges::equal(coalesce(axes_of(geometry)), coalesce(placement.dimensions), same))
        throw InputError("it is not laid out as a plain NCHW surface");
    return geometry;
}

const EngineSegment& only_job(const Program& program) {
    if (program.cache)
        throw InputError("it keeps state between runs");
    if (program.entries.size() != 1)
        throw InputError("it has {} entry points", program.entries.size());
    const Entry& entry = program.entries.front();
    if (!entry.host_nodes.empty()) {
        const auto& [origin, reason] = entry.host_nodes.front();
        throw InputError("node '{}' ({}) runs on the host: {}", origin.name, origin.op, reason);
    }
    if (std::ranges::count(entry.buffers, Buffer::Role::State, &Buffer::role) > 0)
        throw InputError("it keeps state between runs");
    if (const size_t tensors = entry.inputs.size() + entry.outputs.size(); tensors > max_anec_ports)
        throw InputError("it has {} inputs and outputs, and the limit is {}", tensors,
                         max_anec_ports);
    if (entry.segments.size() != 1 || !std::holds_alternative<EngineSegment>(entry.segments[0]))
        throw InputError("it is not a single job for the engine");
    return std::get<EngineSegment>(entry.segments[0]);
}

/// Describes `ports`, which must be bound to `bar` and those after it.
void describe_ports(AnecFields& header, uint32_t bar, const Entry& entry, const EngineSegment& job,
                    std::span<const graph::Port> ports, std::span<const Placement> placements) {
    for (const graph::Port& port : ports) {
        const auto binding = std::ranges::find(job.bindings, bar, &Binding::bar);
        const auto placement = std::ranges::find_if(placements, [&](const Placement& each) {
            return binding != job.bindings.end() && each.buffer == binding->buffer &&
                   each.value == port.value;
        });
        header.tables.geometry[bar] = concerning(fmt::format("tensor '{}'", port.name), [&] {
            if (placement == placements.end())
                throw InputError("the engine does not have it in a buffer of its own");
            return geometry_of(*placement, entry.values[port.value].shape);
        });
        ++bar;
    }
}

AnecFields header_of(const Program& program, const EngineSegment& job) {
    const Entry& entry = program.entries.front();
    AnecFields header = {};
    AnecCounts& counts = header.counts;
    counts.first_task_bytes = job.tasks.first_task_bytes;
    counts.task_count = job.tasks.task_count;
    // Drivers round this up to 16 to find the weights, and the DMA engine needs more than that.
    counts.stream_bytes = align_up(std::ssize(job.tasks.bytes), ANE_DMA_ALIGNMENT);
    // They also want BAR 0 to be longer than the tasks.
    counts.weight_bytes = std::max<size_t>(program.weights.size(), ANE_DMA_ALIGNMENT);
    counts.payload_bytes = counts.stream_bytes + counts.weight_bytes;
    counts.inputs = entry.inputs.size();
    counts.outputs = entry.outputs.size();

    header.tables.units[ANE_BAR_TASKS] =
        ceil_div(static_cast<int64_t>(counts.payload_bytes), ANE_PAGE_BYTES);
    for (const Binding& binding : job.bindings)
        header.tables.units.at(binding.bar) =
            ceil_div(entry.buffers.at(binding.buffer).bytes, ANE_PAGE_BYTES);
    describe_ports(header, ANE_BAR_FIRST_IO, entry, job, entry.outputs, job.outputs);
    describe_ports(header, ANE_BAR_FIRST_IO + counts.outputs, entry, job, entry.inputs, job.inputs);
    return header;
}

} // namespace

Parsed read_anec(Bytes file) {
    AnecFile parts = split_anec(file);
    const AnecBinding binding = bind_anec(parts);
    const std::vector<uint32_t>& bars = binding.ports;
    const uint32_t outputs = parts.header.counts.outputs;
    const auto bytes_of = [&](uint32_t bar) { return static_cast<int64_t>(binding.bytes(bar)); };

    SingleJob job(std::move(parts.tasks));
    for (uint32_t bar = ANE_BAR_CONSTANTS + 1; bar < ANE_BAR_COUNT; ++bar)
        if (bytes_of(bar) != 0 && std::ranges::count(bars, bar) == 0)
            job.add_scratch(bar, bytes_of(bar));
    for (uint32_t i = 0; i < bars.size(); ++i)
        job.add_port(i < outputs ? Buffer::Role::Output : Buffer::Role::Input,
                     {std::to_string(i < outputs ? i : i - outputs), bars[i], bytes_of(bars[i]),
                      axes_of(binding.tables.geometry[bars[i]])});

    Parsed parsed{Format::Anec, {}, binding.weights};
    parsed.program.entries.push_back(std::move(job).finish());
    if (!std::ranges::is_sorted(bars))
        parsed.program.warnings.emplace_back(
            "the tasks write to a buffer that the .anec header calls an input, so the tensors are "
            "bound as the tasks use them; the order of the inputs is a guess");
    return parsed;
}

std::vector<std::byte> write_anec(const Program& program, AnecHeader size) {
    const size_t start =
        size == AnecHeader::Short ? short_anec_header_bytes : long_anec_header_bytes;
    try {
        const EngineSegment& job = only_job(program);
        const AnecFields header = header_of(program, job);
        std::vector<std::byte> file(start + header.counts.payload_bytes);
        store(file, 0, header);
        std::byte* payload = &file[start];
        std::ranges::copy(job.tasks.bytes, payload);
        std::ranges::copy(program.weights, payload + header.counts.weights_offset());
        return file;
    } catch (const InputError& error) {
        throw InputError("an .anec file cannot hold this model: {}; use the .anep format",
                         error.what());
    }
}

} // namespace ane::program
