// SPDX-License-Identifier: MIT
// The .anec format of the earlier Linux stack: a header, then the contents of BAR 0.
#include "compiler/program/bytes.hpp"
#include "compiler/program/layout.hpp"
#include "compiler/program/readers.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/file.hpp"
#include "compiler/support/half.hpp"

#include <algorithm>
#include <numeric>

namespace ane::program {
namespace {

struct Geometry {
    std::array<int64_t, 4> nchw;
    int64_t plane_stride;
    int64_t row_stride;
};

struct Counts {
    uint64_t payload_bytes;
    uint32_t first_task_bytes;
    uint32_t task_count;
    uint64_t stream_bytes;
    uint64_t weight_bytes;
    uint32_t inputs;
    uint32_t outputs;
};

struct Header {
    Counts counts;
    std::array<uint32_t, ANE_BAR_COUNT> pages;
    std::array<Geometry, ANE_BAR_COUNT> geometry;
};
static_assert(sizeof(Header) == 0x6a8);

constexpr size_t short_header_bytes = 0x800;
constexpr size_t long_header_bytes = 0x1000;
constexpr int64_t small_unit_bytes = 512;
constexpr uint32_t max_tensors = ANE_BAR_COUNT - ANE_BAR_FIRST_IO;
constexpr int64_t element_bytes = sizeof(Half);

uint64_t weights_offset(const Counts& counts) {
    return align_up(static_cast<int64_t>(counts.stream_bytes), 16);
}

/// Some converters count buffers in smaller units than pages, and no field says so. The count for
/// BAR 0 gives them away, since the payload's size is known.
int64_t size_unit(const Header& header) {
    const auto payload = static_cast<int64_t>(header.counts.payload_bytes);
    const int64_t count = header.pages[ANE_BAR_TASKS];
    const bool small =
        count > ceil_div(payload, ANE_PAGE_BYTES) && count * small_unit_bytes >= payload;
    return small ? small_unit_bytes : ANE_PAGE_BYTES;
}

std::array<Dimension, 4> axes_of(const Geometry& geometry) {
    const auto [n, c, h, w] = geometry.nchw;
    int64_t batch_stride = 0;
    if (__builtin_mul_overflow(c, geometry.plane_stride, &batch_stride))
        throw InputError("the header is damaged: a tensor's stride is out of range");
    return {{{n, batch_stride},
             {c, geometry.plane_stride},
             {h, geometry.row_stride},
             {w, element_bytes}}};
}

/// The BAR of each output and then of each input. The format says that they ascend, but files
/// converted from Apple's later compilers have tasks that write elsewhere.
std::vector<uint32_t> tensor_bars(const Counts& counts, const target::TaskStream& stream) {
    std::vector<uint32_t> bars(counts.outputs + counts.inputs);
    std::iota(bars.begin(), bars.end(), ANE_BAR_FIRST_IO);
    const std::vector<target::DecodedTask> tasks = target::decode(stream);
    const auto written = [&](uint32_t bar) {
        return std::ranges::any_of(tasks, [&](const target::DecodedTask& task) {
            return task.registers.result.enable && task.header.result_bar == bar;
        });
    };
    if (std::ranges::count_if(bars, written) == counts.outputs)
        std::stable_partition(bars.begin(), bars.end(), written);
    return bars;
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

Geometry geometry_of(const Placement& placement, const graph::Shape& shape) {
    Geometry geometry{as_nchw(shape)};
    const auto [n, c, h, w] = geometry.nchw;
    // A placement need not mention an axis of length 1, but old readers divide by every stride.
    const int64_t single_row =
        n * c > 1 ? offset_of(placement, h * w) : align_up(w * element_bytes, ANE_DMA_ALIGNMENT);
    geometry.row_stride = h > 1 ? offset_of(placement, w) : single_row;
    geometry.plane_stride = n * c > 1 ? offset_of(placement, h * w) : h * geometry.row_stride;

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
    if (const size_t tensors = entry.inputs.size() + entry.outputs.size(); tensors > max_tensors)
        throw InputError("it has {} inputs and outputs, and the limit is {}", tensors, max_tensors);
    if (entry.segments.size() != 1 || !std::holds_alternative<EngineSegment>(entry.segments[0]))
        throw InputError("it is not a single job for the engine");
    return std::get<EngineSegment>(entry.segments[0]);
}

/// Describes `ports`, which must be bound to `bar` and those after it.
void describe_ports(Header& header, uint32_t bar, const Entry& entry, const EngineSegment& job,
                    std::span<const graph::Port> ports, std::span<const Placement> placements) {
    for (const graph::Port& port : ports) {
        const auto binding = std::ranges::find(job.bindings, bar, &Binding::bar);
        const auto placement = std::ranges::find_if(placements, [&](const Placement& each) {
            return binding != job.bindings.end() && each.buffer == binding->buffer &&
                   each.value == port.value;
        });
        header.geometry[bar] = concerning(fmt::format("tensor '{}'", port.name), [&] {
            if (placement == placements.end())
                throw InputError("the engine does not have it in a buffer of its own");
            return geometry_of(*placement, entry.values[port.value].shape);
        });
        ++bar;
    }
}

Header header_of(const Program& program, const EngineSegment& job) {
    const Entry& entry = program.entries.front();
    Header header = {};
    Counts& counts = header.counts;
    counts.first_task_bytes = job.tasks.first_task_bytes;
    counts.task_count = job.tasks.task_count;
    // Drivers round this up to 16 to find the weights, and the DMA engine needs more than that.
    counts.stream_bytes = align_up(std::ssize(job.tasks.bytes), ANE_DMA_ALIGNMENT);
    // They also want BAR 0 to be longer than the tasks.
    counts.weight_bytes = std::max<size_t>(program.weights.size(), ANE_DMA_ALIGNMENT);
    counts.payload_bytes = counts.stream_bytes + counts.weight_bytes;
    counts.inputs = entry.inputs.size();
    counts.outputs = entry.outputs.size();

    header.pages[ANE_BAR_TASKS] =
        ceil_div(static_cast<int64_t>(counts.payload_bytes), ANE_PAGE_BYTES);
    for (const Binding& binding : job.bindings)
        header.pages.at(binding.bar) =
            ceil_div(entry.buffers.at(binding.buffer).bytes, ANE_PAGE_BYTES);
    describe_ports(header, ANE_BAR_FIRST_IO, entry, job, entry.outputs, job.outputs);
    describe_ports(header, ANE_BAR_FIRST_IO + counts.outputs, entry, job, entry.inputs, job.inputs);
    return header;
}

} // namespace

bool is_anec(Bytes file) {
    if (file.size() < sizeof(Counts))
        return false;
    const auto counts = load<Counts>(file, 0, "the header");
    return counts.task_count > 0 && counts.stream_bytes <= UINT32_MAX &&
           counts.weight_bytes <= UINT32_MAX && counts.inputs <= max_tensors &&
           counts.outputs <= max_tensors - counts.inputs &&
           counts.payload_bytes == weights_offset(counts) + counts.weight_bytes;
}

Parsed read_anec(Bytes file) {
    const auto header = load<Header>(file, 0, "the header");
    const Counts& counts = header.counts;
    const uint64_t start = file.size() - counts.payload_bytes;
    if (start != short_header_bytes && start != long_header_bytes)
        throw InputError("the file is truncated or damaged: it has {} bytes, and its header calls "
                         "for {} or {}; copy or compile it again",
                         file.size(), counts.payload_bytes + short_header_bytes,
                         counts.payload_bytes + long_header_bytes);
    const Bytes stream = file.subspan(start, counts.stream_bytes);
    target::TaskStream tasks{
        {stream.begin(), stream.end()}, counts.first_task_bytes, counts.task_count};
    const std::vector<uint32_t> bars = tensor_bars(counts, tasks);
    const auto bytes_of = [&](uint32_t bar) { return header.pages[bar] * size_unit(header); };

    SingleJob job(std::move(tasks));
    for (uint32_t bar = ANE_BAR_CONSTANTS + 1; bar < ANE_BAR_COUNT; ++bar)
        if (header.pages[bar] != 0 && std::ranges::count(bars, bar) == 0)
            job.add_scratch(bar, bytes_of(bar));
    for (uint32_t i = 0; i < bars.size(); ++i) {
        const bool is_output = i < counts.outputs;
        const uint32_t described_at = ANE_BAR_FIRST_IO + i;
        job.add_port(is_output ? Buffer::Role::Output : Buffer::Role::Input,
                     {std::to_string(is_output ? i : i - counts.outputs), bars[i],
                      bytes_of(described_at), axes_of(header.geometry[described_at])});
    }

    Parsed parsed{Format::Anec, {}, file.last(counts.weight_bytes)};
    parsed.program.entries.push_back(std::move(job).finish());
    if (!std::ranges::is_sorted(bars))
        parsed.program.warnings.emplace_back(
            "the tasks write to a buffer that the .anec header calls an input, so the tensors are "
            "bound as the tasks use them; the order of the inputs is a guess");
    return parsed;
}

std::vector<std::byte> write_anec(const Program& program, AnecHeader size) {
    const size_t start = size == AnecHeader::Short ? short_header_bytes : long_header_bytes;
    try {
        const EngineSegment& job = only_job(program);
        const Header header = header_of(program, job);
        std::vector<std::byte> file(start + header.counts.payload_bytes);
        store(file, 0, header);
        std::byte* payload = &file[start];
        std::ranges::copy(job.tasks.bytes, payload);
        std::ranges::copy(program.weights, payload + weights_offset(header.counts));
        return file;
    } catch (const InputError& error) {
        throw InputError("an .anec file cannot hold this model: {}; use the .anep format",
                         error.what());
    }
}

} // namespace ane::program
