// SPDX-License-Identifier: MIT
// The C functions that load and describe programs.
#include "compiler/support/printable.hpp"
#include "libane/api/handles.hpp"
#include "libane/runtime/loop.hpp"

using namespace ane;
using namespace ane::api;
using runtime::pick;

namespace {

using Places = std::vector<const program::Placement*>;

ane_file_format public_format(program::Format format) {
    return format == program::Format::Anep   ? ANE_FILE_ANEP
           : format == program::Format::Anec ? ANE_FILE_ANEC
                                             : ANE_FILE_HWX;
}

void add_walks(DescribedProgram& described, const std::vector<Places>& ports) {
    for (const Places& places : ports) {
        if (places.empty())
            continue;
        DescribedProgram::Walk walk;
        for (const auto& [size, stride] : places.back()->dimensions) {
            walk.sizes.push_back(size);
            walk.strides.push_back(stride);
        }
        described.walks.emplace(places.back(), std::move(walk));
    }
}

bool shares_weights(const ane_program_options* options) {
    const uint64_t flags = read_sized(options).flags;
    if ((flags & ~uint64_t{ANE_PROGRAM_SHARE_WEIGHTS}) != 0)
        throw InputError("an option is set that this version does not know; upgrade libane");
    return flags != 0;
}

const runtime::LoadedEntry& entry_of(const ane_program* program, size_t entry) {
    return pick(object(program).loaded->entries(), entry, "entry point");
}

/// An input or an output.
struct Port {
    const program::Entry& entry;
    const graph::Port& port;
    const Places& places;
    uint32_t flags = 0;
    size_t varying_axis = 0;

    void vary(int64_t axis, uint32_t role = 0) {
        flags |= ANE_TENSOR_VARIES | role;
        varying_axis = axis;
    }

    ane_tensor_info info() const {
        const graph::Value& value = entry.values[port.value];
        const bool is_state = std::ranges::any_of(places, [&](const program::Placement* place) {
            return entry.buffers[place->buffer].role == program::Buffer::Role::State;
        });
        return {.name = port.name.c_str(),
                .type = public_type(value.type),
                .flags = flags | (is_state ? uint32_t{ANE_TENSOR_STATE} : 0),
                .rank = value.shape.size(),
                .shape = value.shape.data(),
                .varying_axis = varying_axis};
    }

    ane_tensor_layout layout(const DescribedProgram& described) const {
        if (places.empty() || described.loaded->cache())
            throw InputError(
                "'{}' has no place on the device that lasts between runs; copy it with "
                "ane_instance_set_input() or ane_instance_get_output()",
                port.name);
        const program::Placement& place = *places.back();
        const DescribedProgram::Walk& walk = described.walks.at(&place);
        return {.slot = place.buffer,
                .slot_bytes = static_cast<uint64_t>(entry.buffers[place.buffer].bytes),
                .offset = static_cast<uint64_t>(place.offset),
                .type = ANE_TYPE_FLOAT16,
                .rank = walk.sizes.size(),
                .sizes = walk.sizes.data(),
                .strides = walk.strides.data()};
    }
};

Port input(const ane_program* program, size_t entry, size_t index) {
    const runtime::LoadedEntry& loaded = entry_of(program, entry);
    Port port{loaded.entry, pick(loaded.entry.inputs, index, "input"), loaded.routes.inputs[index]};
    const std::optional<program::Cache>& cache = object(program).loaded->cache();
    if (!cache)
        return port;
    for (const program::CachePart& part : cache->parts)
        if (part.input == index)
            port.vary(part.axis, ANE_TENSOR_STATE);
    if (index == cache->mask)
        port.vary(1, ANE_TENSOR_MASK);
    if (index == cache->positions)
        port.flags |= ANE_TENSOR_POSITIONS;
    if (std::ranges::count(cache->per_token, index) > 0)
        port.flags |= ANE_TENSOR_PER_TOKEN;
    return port;
}

Port output(const ane_program* program, size_t entry, size_t index) {
    const runtime::LoadedEntry& loaded = entry_of(program, entry);
    Port port{loaded.entry, pick(loaded.entry.outputs, index, "output"),
              loaded.routes.outputs[index]};
    if (port.port.length)
        port.vary(port.port.length_axis);
    if (const std::optional<program::Cache>& cache = object(program).loaded->cache())
        for (const program::CachePart& part : cache->parts)
            if (part.output == index)
                port.vary(part.axis, ANE_TENSOR_STATE);
    return port;
}

} // namespace

DescribedProgram::DescribedProgram(std::shared_ptr<const runtime::LoadedProgram> program)
    : loaded(std::move(program)) {
    for (const std::string& warning : loaded->warnings())
        printable_warnings.push_back(printable(warning));
    for (const std::string& warning : printable_warnings)
        warnings.push_back(warning.c_str());
    for (const runtime::LoadedEntry& entry : loaded->entries()) {
        add_walks(*this, entry.routes.inputs);
        add_walks(*this, entry.routes.outputs);
    }
}

ane_file_format ane_program_identify(const void* data, size_t bytes) {
    const auto format = data ? program::identify(bytes_at(data, bytes)) : std::nullopt;
    return format ? public_format(*format) : ane_file_format{ANE_FILE_UNKNOWN};
}

ane_error* ane_program_load(ane_device* device, const char* path,
                            const ane_program_options* options, ane_program** program) {
    return create(program, [&] {
        const std::shared_ptr<runtime::Device> on = device ? object(device) : nullptr;
        const std::string name = required(path, "path");
        if (!shares_weights(options))
            return DescribedProgram(runtime::load_program(on, name));
        const FileBytes file(name);
        return DescribedProgram(concerning(name, [&] {
            return std::make_shared<runtime::LoadedProgram>(on, file.bytes(), true);
        }));
    });
}

ane_error* ane_program_load_memory(ane_device* device, const void* data, size_t bytes,
                                   const ane_program_options* options, ane_program** program) {
    return create(program, [&] {
        return DescribedProgram(std::make_shared<runtime::LoadedProgram>(
            device ? object(device) : nullptr, bytes_at(data, bytes), shares_weights(options)));
    });
}

void ane_program_release(ane_program* program) {
    release(program);
}

ane_error* ane_program_describe(const ane_program* program, ane_program_info* info) {
    return guard([&] {
        const DescribedProgram& described = object(program);
        const std::optional<program::Cache>& cache = described.loaded->cache();
        write_sized(info,
                    {.format = public_format(described.loaded->format()),
                     .entry_count = described.loaded->entries().size(),
                     .weight_bytes = described.loaded->weight_bytes(),
                     .warning_count = described.warnings.size(),
                     .warnings = described.warnings.data(),
                     .context = cache ? cache->context() : 0,
                     .state_bytes_per_token = static_cast<uint64_t>(cache ? cache->row_bytes : 0),
                     .uploaded_bytes = described.loaded->uploaded_bytes()});
    });
}

ane_error* ane_program_describe_entry(const ane_program* program, size_t entry,
                                      ane_entry_info* info) {
    return guard([&] {
        const runtime::LoadedEntry& loaded = entry_of(program, entry);
        ane_entry_info facts = {.name = loaded.entry.name.c_str(),
                                .input_count = loaded.entry.inputs.size(),
                                .output_count = loaded.entry.outputs.size(),
                                .host_node_count = loaded.entry.host_nodes.size(),
                                .task_count = loaded.tasks.size(),
                                .engine_macs = static_cast<uint64_t>(loaded.entry.engine_macs),
                                .host_macs = static_cast<uint64_t>(loaded.entry.host_macs)};
        if (const std::optional<program::Cache>& cache = object(program).loaded->cache())
            facts.bucket = cache->buckets[entry];
        for (const program::Buffer& buffer : loaded.entry.buffers)
            facts.buffer_bytes += buffer.bytes;
        for (const runtime::TaskFacts& task : loaded.tasks) {
            facts.unattested_task_count += !task.guess.empty();
            facts.dram_bytes += task.cost.dram_bytes();
            facts.modelled_seconds += task.cost.seconds;
        }
        write_sized(info, facts);
    });
}

ane_error* ane_program_describe_input(const ane_program* program, size_t entry, size_t index,
                                      ane_tensor_info* info) {
    return guard([&] { write_sized(info, input(program, entry, index).info()); });
}

ane_error* ane_program_describe_output(const ane_program* program, size_t entry, size_t index,
                                       ane_tensor_info* info) {
    return guard([&] { write_sized(info, output(program, entry, index).info()); });
}

ane_error* ane_program_describe_origin(const ane_program* program, size_t entry, size_t output,
                                       ane_origin_info* info) {
    return guard([&] {
        const auto& [node, sources] = pick(entry_of(program, entry).origins, output, "output");
        write_sized(info, {.node = node ? node->name.c_str() : nullptr,
                           .op = node ? node->op.c_str() : nullptr,
                           .source_count = sources.size(),
                           .sources = sources.data()});
    });
}

ane_error* ane_program_describe_host_node(const ane_program* program, size_t entry, size_t index,
                                          ane_host_node_info* info) {
    return guard([&] {
        const auto& node = pick(entry_of(program, entry).entry.host_nodes, index, "host node");
        write_sized(info, {.name = node.origin.name.c_str(),
                           .op = node.origin.op.c_str(),
                           .reason = node.reason.c_str()});
    });
}

ane_error* ane_program_describe_task(const ane_program* program, size_t entry, size_t index,
                                     ane_task_info* info) {
    return guard([&] {
        const auto& [job, note, cost, guess] = pick(entry_of(program, entry).tasks, index, "task");
        write_sized(info, {.job = job,
                           .layer = note ? text_or_null(note->layer) : nullptr,
                           .guess = text_or_null(guess),
                           .kernel_bytes = static_cast<uint64_t>(cost.kernel_bytes),
                           .source_bytes = static_cast<uint64_t>(cost.source_bytes),
                           .result_bytes = static_cast<uint64_t>(cost.result_bytes),
                           .macs = static_cast<uint64_t>(cost.multiply_adds),
                           .l2_bytes = static_cast<uint64_t>(cost.l2_bytes),
                           .modelled_compute_seconds = cost.compute_seconds,
                           .modelled_dma_seconds = cost.dma_seconds,
                           .modelled_seconds = cost.seconds});
    });
}

ane_error* ane_program_locate_input(const ane_program* program, size_t entry, size_t index,
                                    ane_tensor_layout* layout) {
    return guard([&] {
        const Port port = input(program, entry, index);
        if (port.places.size() > 1)
            throw InputError("'{}' has several places on the device; copy it with "
                             "ane_instance_set_input()",
                             port.port.name);
        write_sized(layout, port.layout(object(program)));
    });
}

ane_error* ane_program_locate_output(const ane_program* program, size_t entry, size_t index,
                                     ane_tensor_layout* layout) {
    return guard(
        [&] { write_sized(layout, output(program, entry, index).layout(object(program))); });
}
