// SPDX-License-Identifier: MIT
#include "tools/ane-dump/describe.hpp"

#include "compiler/program/schema.hpp"
#include "compiler/support/half.hpp"
#include "compiler/target/cost.hpp"
#include "compiler/target/evidence.hpp"
#include "kernel/registers/ane_fields.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <bit>
#include <cmath>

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
              {"modelled_compute_ms", cost.compute_seconds * 1e3},
              {"modelled_dma_ms", cost.dma_seconds * 1e3},
              {"modelled_ms", cost.seconds * 1e3}}},
            {"fields", std::move(fields)},
            {"unexplained", std::move(unexplained)}};
}

/// Describes one entry point, and adds up its costs on the way.
class EntryDescriber {
public:
    explicit EntryDescriber(const Entry& entry) : entry_(entry) {}

    Json describe() {
        const auto port = [&](const graph::Port& each) { return value(each.value, each.name); };
        Json segments = list_of(entry_.segments, [&](const program::Segment& each) {
            return std::visit([&](const auto& kind) { return segment(kind); }, each);
        });
        return {{"name", entry_.name},
                {"tasks", tasks_},
                {"unattested_tasks", unattested_tasks_},
                {"modelled_ms", total_.seconds * 1e3},
                {"dram_bytes", total_.dram_bytes()},
                {"l2_bytes", total_.l2_bytes},
                {"inputs", list_of(entry_.inputs, port)},
                {"outputs", list_of(entry_.outputs, port)},
                {"buffers", list_of(entry_.buffers, buffer)},
                {"host_nodes", list_of(entry_.host_nodes, host_node)},
                {"segments", std::move(segments)}};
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
        for (const target::DecodedTask& task : target::decode(job.tasks)) {
            const target::Cost cost = target::cost(task);
            const size_t index = list.size();
            list.push_back(describe_task(
                task, cost, index < job.notes.size() ? job.notes[index] : program::TaskNote()));
            ++tasks_;
            unattested_tasks_ += !list.back()["guess"].is_null();
            total_.seconds += cost.seconds;
            total_.kernel_bytes += cost.kernel_bytes;
            total_.source_bytes += cost.source_bytes;
            total_.result_bytes += cost.result_bytes;
            total_.l2_bytes = std::max(total_.l2_bytes, cost.l2_bytes);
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
    size_t tasks_ = 0;
    size_t unattested_tasks_ = 0;
    target::Cost total_;
};

} // namespace

Json describe(const program::Parsed& parsed) {
    constexpr std::array formats = {"anep", "anec", "hwx"};
    return {{"format", formats.at(static_cast<size_t>(parsed.format))},
            {"weight_bytes", parsed.weights.size()},
            {"cost_model",
             {{"cycles_per_second", target::cycles_per_second},
              {"dram_bytes_per_second", target::dram_bytes_per_second},
              {"seconds_per_task", target::seconds_per_task}}},
            {"warnings", parsed.program.warnings},
            {"entries", list_of(parsed.program.entries, [](const Entry& entry) {
                 return EntryDescriber(entry).describe();
             })}};
}

} // namespace ane::cli
