// SPDX-License-Identifier: MIT
#include "tools/ane-dump/describe.hpp"

#include "compiler/program/schema.hpp"
#include "compiler/support/half.hpp"
#include "compiler/target/evidence.hpp"
#include "kernel/registers/ane_fields.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace ane::cli {
namespace {

using program::Entry;

template <typename Items, typename Describe>
Json list_of(const Items& items, const Describe& describe_one) {
    Json list = Json::array();
    for (const auto& item : items)
        list.push_back(describe_one(item));
    return list;
}

/// JSON has no infinity or NaN, so those become text.
Json number(float value) {
    return std::isfinite(value) ? Json(value) : Json(fmt::format("{}", value));
}

Json element(const ane_field& field, uint32_t index, const uint32_t* words) {
    const uint32_t value = ane_field_value(&field, index, words);
    if (field.type == ANE_FIELD_FP16)
        return number(from_half(static_cast<Half>(value)));
    if (field.type == ANE_FIELD_FP32)
        return number(std::bit_cast<float>(value));
    if (field.type == ANE_FIELD_HEX)
        return fmt::format("{:#x}", value);
    for (const ane_enumerator* known = field.enumerators; known && known->name; ++known)
        if (known->value == value)
            return known->name;
    return value;
}

void add_block(Json& fields, Json& unexplained, const ane_block& block, const uint32_t* words) {
    Json& values = fields[block.name];
    for (const ane_field& field : std::span(block.fields, block.field_count)) {
        Json elements = Json::array();
        for (uint32_t i = 0; i < field.count; ++i)
            elements.push_back(element(field, i, words));
        values[field.name] = field.count == 1 ? elements.front() : elements;
    }
    for (uint32_t word = 0; word < block.words; ++word)
        if (const uint32_t bits = words[word] & ~block.explained(word))
            unexplained.push_back(
                {{"block", block.name}, {"word", word}, {"bits", fmt::format("{:#010x}", bits)}});
}

Json describe_task(const target::DecodedTask& task, const target::Cost& cost,
                   const program::TaskNote& note) {
    const target::Form form = target::form_of(task.registers);
    const std::string guess = target::guess_about(task.registers);
    Json fields;
    Json unexplained = Json::array();
    add_block(fields, unexplained, ane_header_block, task.header_words.data());
    for (const ane_block* block : ane_datapath_blocks)
        add_block(fields, unexplained, *block, &task.register_words[block->first_word]);
    return {{"offset", task.offset},
            {"bytes", task.bytes},
            {"layer", note.layer.empty() ? Json() : Json(note.layer)},
            {"form", to_string(form)},
            {"evidence", name_of(target::evidence_for(form))},
            {"guess", guess.empty() ? Json() : Json(guess)},
            {"l2_bytes", cost.l2_bytes},
            {"cost",
             {{"kernel_bytes", cost.kernel_bytes},
              {"source_bytes", cost.source_bytes},
              {"result_bytes", cost.result_bytes},
              {"macs", cost.multiply_adds},
              {"operations", cost.operations},
              {"fill", cost.fill},
              {"mac_cycles", cost.cycles.mac},
              {"planar_cycles", cost.cycles.planar},
              {"l2_cycles", cost.cycles.l2},
              {"conflict_cycles", cost.cycles.conflicts},
              {"modelled_compute_ms", cost.compute_seconds * 1e3},
              {"modelled_dma_ms", cost.dma_seconds * 1e3},
              {"modelled_ms", cost.seconds * 1e3}}},
            {"fields", std::move(fields)},
            {"unexplained", std::move(unexplained)}};
}

Json describe_layer(const Tally& layer) {
    return {{"name", layer.name},
            {"tasks", layer.tasks},
            {"kernel_bytes", layer.kernel_bytes},
            {"source_bytes", layer.source_bytes},
            {"result_bytes", layer.result_bytes},
            {"dram_bytes", layer.dram_bytes()},
            {"operations", layer.operations},
            {"intensity", layer.dram_bytes() > 0 ? Json(layer.intensity()) : Json()},
            {"limit", layer.limit()},
            {"modelled_ms", layer.seconds * 1e3}};
}

Json describe_bandwidth(const Timeline& timeline) {
    const double on_m1 = timeline.seconds_at(target::dram_bytes_per_second);
    return {{"bytes_per_second", timeline.bandwidth},
            {"speedup", timeline.tasks.empty() ? 1 : on_m1 / timeline.total.seconds},
            {"m1_modelled_ms", on_m1 * 1e3},
            {"unlimited_modelled_ms",
             timeline.seconds_at(std::numeric_limits<double>::infinity()) * 1e3}};
}

class EntryDescriber {
public:
    EntryDescriber(const Entry& entry, const Timeline& timeline)
        : entry_(entry), timeline_(timeline) {}

    Json describe(bool with_segments) {
        const auto port = [&](const graph::Port& each) { return value(each.value, each.name); };
        const auto is_guess = [](const TimedTask& task) {
            return !target::guess_about(task.descriptor.registers).empty();
        };
        const Tally& total = timeline_.total;
        Json json = {{"name", entry_.name},
                     {"tasks", total.tasks},
                     {"unattested_tasks", std::ranges::count_if(timeline_.tasks, is_guess)},
                     {"modelled_ms", total.seconds * 1e3},
                     {"dram_bytes", total.dram_bytes()},
                     {"l2_bytes", total.l2_bytes},
                     {"bandwidth", describe_bandwidth(timeline_)},
                     {"inputs", list_of(entry_.inputs, port)},
                     {"outputs", list_of(entry_.outputs, port)},
                     {"buffers", list_of(entry_.buffers, buffer)},
                     {"host_nodes", list_of(entry_.host_nodes, host_node)},
                     {"layers", list_of(timeline_.layers, describe_layer)}};
        if (with_segments)
            json["segments"] = list_of(entry_.segments, [&](const program::Segment& each) {
                return std::visit([&](const auto& kind) { return segment(kind); }, each);
            });
        return json;
    }

private:
    static Json buffer(const program::Buffer& each) {
        return {{"role", graph::name_of(each.role)}, {"bytes", each.bytes}};
    }

    static Json host_node(const program::HostNode& each) {
        return {{"name", each.origin.name}, {"op", each.origin.op}, {"reason", each.reason}};
    }

    Json value(graph::ValueId id, const std::string& port_name = {}) const {
        const graph::Value& each = entry_.values[id];
        const std::string& name = port_name.empty() ? each.name : port_name;
        return {{"name", name.empty() ? fmt::format("%{}", id) : name},
                {"type", graph::type_name(each.type)},
                {"shape", each.shape}};
    }

    Json placement(const program::Placement& each) const {
        Json json = value(each.value);
        json["buffer"] = each.buffer;
        json["offset"] = each.offset;
        json["sizes"] = list_of(each.dimensions, [](const auto& axis) { return axis.size; });
        json["strides"] = list_of(each.dimensions, [](const auto& axis) { return axis.stride; });
        return json;
    }

    Json tasks(const program::EngineSegment& job) {
        Json list = Json::array();
        for (size_t index = 0; index < job.tasks.task_count; ++index) {
            const TimedTask& task = timeline_.tasks.at(next_task_++);
            list.push_back(
                describe_task(task.descriptor, task.cost,
                              index < job.notes.size() ? job.notes[index] : program::TaskNote()));
        }
        return list;
    }

    Json segment(const program::EngineSegment& job) {
        const auto placed = [&](const program::Placement& each) { return placement(each); };
        const auto binding = [](const program::Binding& each) {
            return Json{{"bar", each.bar}, {"buffer", each.buffer}};
        };
        return {{"kind", "engine"},
                {"bindings", list_of(job.bindings, binding)},
                {"inputs", list_of(job.inputs, placed)},
                {"outputs", list_of(job.outputs, placed)},
                {"breaks", job.breaks},
                {"tasks", tasks(job)}};
    }

    Json segment(const program::HostSegment& host) const {
        const auto node = [&](const graph::Node& each) {
            return Json{{"name", each.origin.name},
                        {"operation", graph::name_of(each.op)},
                        {"inputs", list_of(each.inputs, [&](auto id) { return value(id); })},
                        {"output", value(each.output)}};
        };
        return {{"kind", "host"}, {"nodes", list_of(host.nodes, node)}};
    }

    const Entry& entry_;
    const Timeline& timeline_;
    size_t next_task_ = 0;
};

} // namespace

Json describe(const program::Parsed& parsed, std::span<const Timeline> timelines,
              bool with_segments) {
    Json entries = Json::array();
    for (const Entry& entry : parsed.program.entries)
        entries.push_back(EntryDescriber(entry, timelines[entries.size()]).describe(with_segments));
    constexpr std::array formats = {"anep", "anec", "hwx"};
    return {{"format", formats.at(static_cast<size_t>(parsed.format))},
            {"weight_bytes", parsed.weights.size()},
            {"cost_model",
             {{"cycles_per_second", target::cycles_per_second},
              {"dram_bytes_per_second", target::dram_bytes_per_second},
              {"seconds_per_task", target::seconds_per_task}}},
            {"warnings", parsed.program.warnings},
            {"entries", std::move(entries)}};
}

} // namespace ane::cli
