// SPDX-License-Identifier: MIT
#include "tools/cli/facts.hpp"

#include "compiler/support/printable.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace ane::cli {
namespace {

void print_host_nodes(const Program& program) {
    constexpr size_t most_shown = 10;
    const std::vector<ane_host_node_info> nodes = program.host_nodes();
    if (nodes.empty())
        return print_line("host", "no nodes");
    print_line("host", counted(nodes.size(), "node"));
    for (size_t i = 0; i < std::min(nodes.size(), most_shown); ++i)
        print_line("", fmt::format("{} ({}): {}", nodes[i].name, nodes[i].op, nodes[i].reason));
    if (nodes.size() > most_shown)
        print_line("", fmt::format("and {} more, which --json lists", nodes.size() - most_shown));
}

/// The entry points of a program whose state grows, the shortest first.
Json buckets_json(const Program& program) {
    Json buckets = Json::array();
    for (size_t index = program.describe().entry_count; index-- > 0;) {
        const ane_entry_info entry = program.describe_entry(index);
        uint64_t written = 0;
        for (const ane_task_info& task : program.tasks(index))
            written += task.result_bytes;
        buckets.push_back({{"length", entry.bucket},
                           {"tasks", entry.task_count},
                           {"modelled_ms", entry.modelled_seconds * 1e3},
                           {"dram_bytes", entry.dram_bytes},
                           {"written_bytes", written}});
    }
    return buckets;
}

void print_cache(const Program& program) {
    const ane_program_info info = program.describe();
    std::string lengths;
    for (size_t index = info.entry_count; index-- > 0;)
        lengths += fmt::format("{}{}", program.describe_entry(index).bucket, index ? ", " : "");
    print_line("cache",
               fmt::format("{} on the device, {} for each token, in buckets of {} tokens",
                           counted(std::ranges::count_if(program.inputs(), is_cached), "tensor"),
                           with_prefix(static_cast<double>(info.state_bytes_per_token), "B"),
                           lengths));
}

} // namespace

bool is_cached(const ane_tensor_info& tensor) {
    return (tensor.flags & ANE_TENSOR_STATE) && (tensor.flags & ANE_TENSOR_VARIES);
}

void add_facts(Json& report, const Program& program) {
    const ane_entry_info entry = program.describe_entry();
    report["modelled_ms"] = entry.modelled_seconds * 1e3;
    report["tasks"] = entry.task_count;
    report["dram_bytes"] = entry.dram_bytes;
    report["macs"] = {{"engine", entry.engine_macs}, {"host", entry.host_macs}};
    Json& nodes = report["host_nodes"] = Json::array();
    for (const ane_host_node_info& node : program.host_nodes())
        nodes.push_back({{"name", node.name}, {"op", node.op}, {"reason", node.reason}});
    report["unattested_tasks"] = entry.unattested_task_count;
    const ane_program_info info = program.describe();
    report["weight_bytes"] = info.weight_bytes;
    if (info.context > 0)
        report["cache"] = {{"context", info.context},
                           {"bytes_per_token", info.state_bytes_per_token},
                           {"buckets", buckets_json(program)}};
    report["warnings"] = warnings();
}

void print_facts(const Program& program) {
    const ane_entry_info entry = program.describe_entry();
    if (entry.bucket > 0)
        print_cache(program);
    std::string engine = counted(entry.task_count, "task");
    if (entry.unattested_task_count > 0)
        engine += fmt::format(" ({} in a form that rests on a guess)", entry.unattested_task_count);
    if (entry.engine_macs > 0)
        engine += ", " + with_prefix(static_cast<double>(entry.engine_macs), "MAC");
    print_line("engine", fmt::format("{}, {} of DMA", engine,
                                     with_prefix(static_cast<double>(entry.dram_bytes), "B")));
    print_host_nodes(program);
    print_line("modelled", fmt::format("{:.3f} ms on an M1's engine, by the cost model",
                                       entry.modelled_seconds * 1e3));
}

void print_line(std::string_view heading, std::string_view text) {
    fmt::print("{:<10}{}\n", heading, printable(text));
}

Json tensor_json(const ane_tensor_info& tensor, const Array* value) {
    Json json = {{"name", tensor.name},
                 {"shape", value ? value->shape : shape_of(tensor)},
                 {"type", ane_type_name(tensor.type)},
                 {"state", (tensor.flags & ANE_TENSOR_STATE) != 0}};
    if (tensor.flags & ANE_TENSOR_VARIES)
        json["varying_axis"] = tensor.varying_axis;
    return json;
}

std::string tensor_text(const ane_tensor_info& tensor, const Array* value) {
    return fmt::format("{} {} {}{}{}", tensor.name, ane_type_name(tensor.type),
                       !value && (tensor.flags & ANE_TENSOR_VARIES) ? "up to " : "",
                       shape_text(value ? value->shape : shape_of(tensor)),
                       tensor.flags & ANE_TENSOR_STATE ? " (state)" : "");
}

} // namespace ane::cli
