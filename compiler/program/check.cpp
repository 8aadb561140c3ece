// SPDX-License-Identifier: MIT
#include "compiler/program/check.hpp"

#include "compiler/graph/shape_rules.hpp"
#include "compiler/support/file.hpp"
#include "compiler/support/half.hpp"
#include "compiler/target/jobs.hpp"

#include <algorithm>
#include <bitset>

namespace ane::program {
namespace {

/// The engine's addresses have 32 bits.
constexpr int64_t max_buffer_bytes = int64_t{1} << 32;
/// Far more than any memory holds, and few enough for sizes in bytes not to overflow.
constexpr int64_t max_elements = int64_t{1} << 40;

void require(bool holds, const char* fault) {
    if (!holds)
        throw InputError("{}", fault);
}

void check_value(const graph::Value& value) {
    require(value.shape.size() <= graph::max_rank, "a value has too many axes");
    // An empty axis counts as 1, so that no product of the others can overflow either.
    int64_t elements = 1;
    for (const int64_t size : value.shape) {
        require(size >= 0, "a value has a negative dimension");
        require(size <= max_elements / elements, "a value is too large");
        elements *= std::max<int64_t>(size, 1);
    }
}

void check_extent(const Placement& placement, int64_t elements, int64_t buffer_bytes) {
    constexpr auto element = static_cast<int64_t>(sizeof(Half));
    graph::Shape sizes;
    for (const Dimension& dimension : placement.dimensions) {
        require(dimension.size >= 0, "a placement has a negative size");
        sizes.push_back(dimension.size);
    }
    require(graph::element_count(sizes) == elements,
            "a placement does not match its value's shape");
    if (elements == 0)
        return;

    int64_t lowest = placement.offset;
    int64_t highest = placement.offset;
    bool aligned = placement.offset % element == 0;
    bool overflowed = false;
    for (const auto& [size, stride] : placement.dimensions) {
        int64_t reach = 0;
        int64_t& end = stride < 0 ? lowest : highest;
        overflowed |= __builtin_mul_overflow(size - 1, stride, &reach);
        overflowed |= __builtin_add_overflow(end, reach, &end);
        aligned &= stride % element == 0;
    }
    require(aligned, "a placement is not aligned to its elements");
    require(!overflowed && lowest >= 0 && highest <= buffer_bytes - element,
            "a placement reaches outside its buffer");
}

class EntryCheck {
public:
    explicit EntryCheck(const Entry& entry) : entry_(entry), made_(entry.values.size()) {}

    void run() {
        for (size_t id = 0; id < entry_.values.size(); ++id) {
            check_value(entry_.values[id]);
            made_[id] = entry_.values[id].constant != nullptr;
        }
        for (const Buffer& buffer : entry_.buffers)
            require(buffer.bytes >= 0 && buffer.bytes <= max_buffer_bytes,
                    "a buffer does not fit in the engine's address space");
        for (const graph::Port& port : entry_.inputs) {
            require(!port.length, "an input has a length");
            make_anew(port.value);
        }
        for (const Segment& segment : entry_.segments)
            std::visit([this](const auto& each) { check_segment(each); }, segment);
        for (const graph::Port& port : entry_.outputs)
            check_output(port);
    }

private:
    const graph::Value& value(graph::ValueId id) const {
        require(id < entry_.values.size(), "a value's index is out of range");
        return entry_.values[id];
    }

    const Buffer& buffer(uint32_t index) const {
        require(index < entry_.buffers.size(), "a buffer's index is out of range");
        return entry_.buffers[index];
    }

    const graph::Value& use(graph::ValueId id) const {
        const graph::Value& used = value(id);
        require(made_[id], "a value is used before it is made");
        return used;
    }

    const graph::Value& make_anew(graph::ValueId id) {
        const graph::Value& made = value(id);
        require(!made_[id], "a value is made twice");
        made_[id] = true;
        return made;
    }

    void check_output(const graph::Port& port) const {
        const graph::Shape& shape = use(port.value).shape;
        if (!port.length)
            return;
        const graph::Value& length = use(*port.length);
        require(length.type == graph::ElementType::Int64 && graph::element_count(length.shape) == 1,
                "an output's length is not one integer");
        require(port.length_axis >= 0 && port.length_axis < std::ssize(shape),
                "an output's length is along an axis that it does not have");
    }

    void check_placement(const Placement& placement) const {
        check_extent(placement, graph::element_count(value(placement.value).shape),
                     buffer(placement.buffer).bytes);
    }

    void check_segment(const EngineSegment& segment) {
        require(segment.tasks.task_count > 0, "an engine segment has no task");
        require(segment.notes.empty() || segment.notes.size() == segment.tasks.task_count,
                "the notes do not match the tasks");
        require(segment.breaks.size() < target::most_jobs, "a segment has too many jobs");
        for (uint32_t previous = 0; const uint32_t first : segment.breaks) {
            require(previous < first && first < segment.tasks.task_count, "a job has no task");
            previous = first;
        }
        std::bitset<ANE_BAR_COUNT> bound;
        for (const Binding& binding : segment.bindings) {
            require(binding.bar > ANE_BAR_CONSTANTS && binding.bar < ANE_BAR_COUNT,
                    "a binding's BAR is out of range");
            require(!bound[binding.bar], "a BAR is bound twice");
            bound[binding.bar] = true;
            buffer(binding.buffer);
        }
        for (const Placement& placement : segment.inputs) {
            check_placement(placement);
            use(placement.value);
        }
        for (const Placement& placement : segment.outputs) {
            check_placement(placement);
            made_[placement.value] = true;
        }
    }

    void check_segment(const HostSegment& segment) {
        for (const graph::Node& node : segment.nodes)
            concerning(fmt::format("host node '{}'", node.origin.name), [&] { check_node(node); });
    }

    void check_node(const graph::Node& node) {
        std::vector<const graph::Value*> inputs;
        inputs.reserve(node.inputs.size());
        for (const graph::ValueId id : node.inputs)
            inputs.push_back(&use(id));
        const graph::Value result = graph::infer(node.op, inputs);
        const graph::Value& declared = make_anew(node.output);
        require(result.shape == declared.shape && result.type == declared.type,
                "its result does not have the declared shape and type");
        require(!node.activation || graph::is_float(result.type),
                "an activation needs a float result");
    }

    const Entry& entry_;
    std::vector<bool> made_;
};

const graph::Shape& shape_at(const Entry& entry, std::span<const graph::Port> ports, size_t index) {
    require(index < ports.size(), "the cache names a port that does not exist");
    return entry.values[ports[index].value].shape;
}

void check_part(const CachePart& part, const Cache& cache, const Entry& entry, int64_t bucket) {
    graph::Shape shape;
    for (const Dimension& dimension : part.dimensions)
        shape.push_back(dimension.size);
    require(part.axis >= 0 && part.axis < std::ssize(shape) && shape[part.axis] == 1 &&
                part.dimensions[part.axis].stride == cache.row_bytes,
            "a part of the cache does not grow by rows");
    require(graph::element_count(shape) > 0, "a part of the cache is empty");
    check_extent({0, 0, part.offset, part.dimensions}, graph::element_count(shape),
                 cache.row_bytes);
    shape[part.axis] = bucket;
    const bool output_fits = shape_at(entry, entry.outputs, part.output) == shape;
    --shape[part.axis];
    require(output_fits && shape_at(entry, entry.inputs, part.input) == shape,
            "a part of the cache does not match its ports");
}

/// The runtime reaches what lies in the cache only through its parts.
void check_cached(const Entry& entry, std::vector<Placement> EngineSegment::*side,
                  std::span<const graph::Port> ports, const Cache& cache,
                  uint32_t CachePart::*port_of) {
    std::vector<bool> is_cached(entry.values.size());
    for (const Segment& segment : entry.segments)
        if (const auto* job = std::get_if<EngineSegment>(&segment))
            for (const Placement& placement : job->*side)
                if (entry.buffers[placement.buffer].role == Buffer::Role::Cache)
                    is_cached[placement.value] = true;
    std::vector<size_t> parts(ports.size());
    for (const CachePart& part : cache.parts)
        require(++parts[part.*port_of] == 1, "two parts of the cache share a port");
    for (size_t port = 0; port < ports.size(); ++port)
        require(!is_cached[ports[port].value] || parts[port] == 1,
                "a port lies in the cache, but is not one of its parts");
}

void check_bucket(const Cache& cache, const Entry& entry, int64_t bucket, const Entry& first) {
    require(entry.inputs.size() == first.inputs.size() &&
                entry.outputs.size() == first.outputs.size(),
            "the buckets differ in their ports");
    for (const Buffer& buffer : entry.buffers)
        require(buffer.role != Buffer::Role::Cache || buffer.bytes == bucket * cache.row_bytes,
                "a window on the cache does not have its bucket's size");
    for (const CachePart& part : cache.parts)
        check_part(part, cache, entry, bucket);
    check_cached(entry, &EngineSegment::inputs, entry.inputs, cache, &CachePart::input);
    check_cached(entry, &EngineSegment::outputs, entry.outputs, cache, &CachePart::output);
    const graph::Shape& mask = shape_at(entry, entry.inputs, cache.mask);
    require(mask.size() == 2 && mask[0] > 0 && mask[1] == bucket &&
                mask[0] == shape_at(first, first.inputs, cache.mask)[0],
            "the mask does not match its bucket");
    require(cache.per_token.size() <= entry.inputs.size(), "the cache lists an input twice");
    for (const uint32_t input : cache.per_token) {
        const graph::Shape& shape = shape_at(entry, entry.inputs, input);
        require(shape.size() >= 2 && shape[1] == 1, "an input does not hold one token");
    }
    require(!cache.positions || std::ranges::count(cache.per_token, *cache.positions) > 0,
            "the positions are not given for each token");
}

void check_cache(const Cache& cache, const std::vector<Entry>& entries) {
    require(cache.buckets.size() == entries.size() &&
                std::ranges::is_sorted(cache.buckets, std::greater()) && cache.buckets.back() > 1,
            "the buckets do not match the entry points");
    require(cache.row_bytes > 0 && cache.row_bytes % ANE_DMA_ALIGNMENT == 0 &&
                cache.row_bytes <= max_buffer_bytes / cache.context(),
            "the cache's rows have an impossible size");
    for (size_t i = 0; i < entries.size(); ++i)
        check_bucket(cache, entries[i], cache.buckets[i], entries.front());
}

} // namespace

void check(const Program& program) {
    require(!program.entries.empty(), "it has no entry point");
    for (const Entry& entry : program.entries)
        EntryCheck(entry).run();
    if (program.cache)
        check_cache(*program.cache, program.entries);
}

} // namespace ane::program
