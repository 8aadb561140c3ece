// SPDX-License-Identifier: MIT
#include "tools/ane-dump/describe.hpp"

#include "compiler/support/printable.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace ane::cli {
namespace {

constexpr size_t line_width = 100;
constexpr size_t heading_width = 16;

/// Without quotes or spaces.
std::string plain(const Json& value) {
    if (value.is_string())
        return printable(value.get_ref<const std::string&>());
    if (value.is_number_float())
        return fmt::format("{:.6g}", value.get<double>());
    return to_text(value, -1);
}

/// A list of many equal values, as the cores' registers often are, is "value*count".
std::string field_text(const Json& value) {
    if (!value.is_array())
        return plain(value);
    if (value.size() > 2 && std::count(value.begin(), value.end(), value[0]) == std::ssize(value))
        return fmt::format("[{}*{}]", plain(value[0]), value.size());
    std::string text;
    for (const Json& element : value)
        text += (text.empty() ? "" : ",") + plain(element);
    return "[" + text + "]";
}

/// Prints name=value for each member, wrapped under a heading.
void print_members(std::string_view heading, const Json& members) {
    std::string line = fmt::format("    {:<{}}", heading, heading_width - 5);
    for (const auto& [name, value] : members.items()) {
        const std::string word = fmt::format(" {}={}", name, field_text(value));
        if (line.size() + word.size() > line_width && line.size() >= heading_width) {
            fmt::print("{}\n", line);
            line.assign(heading_width - 1, ' ');
        }
        line += word;
    }
    fmt::print("{}\n", line);
}

std::string tensor_text(const Json& tensor) {
    return fmt::format("{} {} {}", plain(tensor["name"]), plain(tensor["type"]),
                       plain(tensor["shape"]));
}

void print_task(const Json& task, size_t index) {
    fmt::print("\n  task {}{}: {} bytes at {:#x}, L2 used up to {} bytes\n", index,
               task["layer"].is_null() ? "" : " (" + plain(task["layer"]) + ")",
               plain(task["bytes"]), task["offset"].get<size_t>(), plain(task["l2_bytes"]));
    fmt::print("    form: {}\n    evidence: {}\n", plain(task["form"]), plain(task["evidence"]));
    if (!task["guess"].is_null())
        fmt::print("    rests on a guess: {}\n", plain(task["guess"]));
    print_members("cost", task["cost"]);
    for (const auto& [block, fields] : task["fields"].items())
        print_members(block, fields);
    for (const Json& stray : task["unexplained"])
        fmt::print("    no field explains bits {} of {} word {}\n", plain(stray["bits"]),
                   plain(stray["block"]), plain(stray["word"]));
}

void print_engine_segment(const Json& segment) {
    for (const Json& binding : segment["bindings"])
        fmt::print("  BAR {} is buffer {}\n", plain(binding["bar"]), plain(binding["buffer"]));
    for (const auto& [key, verb] : {std::pair("inputs", "reads"), std::pair("outputs", "writes")})
        for (const Json& place : segment[key])
            fmt::print("  {} {} in buffer {} at {}, sizes {}, strides {}\n", verb,
                       tensor_text(place), plain(place["buffer"]), plain(place["offset"]),
                       plain(place["sizes"]), plain(place["strides"]));
    if (const Json& breaks = segment["breaks"]; !breaks.empty())
        fmt::print("  further jobs begin at tasks {}\n", plain(breaks));
    for (size_t index = 0; const Json& task : segment["tasks"])
        print_task(task, index++);
}

void print_host_segment(const Json& segment) {
    for (const Json& node : segment["nodes"]) {
        std::string inputs;
        for (const Json& input : node["inputs"])
            inputs += (inputs.empty() ? "" : ", ") + plain(input["name"]);
        fmt::print("  {} = {}({}), for {}\n", tensor_text(node["output"]), plain(node["operation"]),
                   inputs, plain(node["name"]));
    }
}

void print_layers(const Json& layers) {
    constexpr std::string_view columns = "  {:>6} {:>9} {:>9} {:>9} {:>9} {:>12}  {:<9}  {}\n";
    const auto bytes = [](const Json& count) { return with_prefix(count, "B"); };
    fmt::print("\n");
    fmt::print(columns, "tasks", "kernel", "read", "written", "op/byte", "modelled us", "limit",
               "layer");
    for (const Json& layer : layers) {
        const Json& intensity = layer["intensity"];
        fmt::print(columns, plain(layer["tasks"]), bytes(layer["kernel_bytes"]),
                   bytes(layer["source_bytes"]), bytes(layer["result_bytes"]),
                   intensity.is_null() ? "-" : fmt::format("{:.1f}", intensity.get<double>()),
                   fmt::format("{:.1f}", layer["modelled_ms"].get<double>() * 1e3),
                   plain(layer["limit"]), plain(layer["name"]));
    }
}

void print_bandwidth(const Json& entry) {
    const Json& bandwidth = entry["bandwidth"];
    const auto at = [](double bytes_per_second, double milliseconds) {
        return fmt::format("{:.4g} ms at {:g} GB/s", milliseconds, bytes_per_second / 1e9);
    };
    fmt::print("\n  modelled: {}, as on an M1\n",
               at(target::dram_bytes_per_second, bandwidth["m1_modelled_ms"]));
    if (bandwidth["bytes_per_second"] != target::dram_bytes_per_second)
        fmt::print("            {}, {:.2f} times as fast\n",
                   at(bandwidth["bytes_per_second"], entry["modelled_ms"]),
                   bandwidth["speedup"].get<double>());
    fmt::print("            {:.4g} ms if memory were no limit\n",
               bandwidth["unlimited_modelled_ms"].get<double>());
}

void print_entry(const Json& entry) {
    fmt::print(
        "\nentry {}: {} ({} unattested), {} bytes of DMA, L2 used up to {} bytes, {} ms modelled\n",
        plain(entry["name"]), counted(entry["tasks"], "task"), plain(entry["unattested_tasks"]),
        plain(entry["dram_bytes"]), plain(entry["l2_bytes"]), plain(entry["modelled_ms"]));
    for (const Json& tensor : entry["inputs"])
        fmt::print("  input {}\n", tensor_text(tensor));
    for (const Json& tensor : entry["outputs"])
        fmt::print("  output {}\n", tensor_text(tensor));
    for (size_t index = 0; const Json& buffer : entry["buffers"])
        fmt::print("  buffer {}: {}, {} bytes\n", index++, plain(buffer["role"]),
                   plain(buffer["bytes"]));
    for (const Json& node : entry["host_nodes"])
        fmt::print("  on the host: {} ({}): {}\n", plain(node["name"]), plain(node["op"]),
                   plain(node["reason"]));
    if (!entry["layers"].empty()) {
        print_layers(entry["layers"]);
        print_bandwidth(entry);
    }
    if (!entry.contains("segments"))
        return;
    for (size_t index = 0; const Json& segment : entry["segments"]) {
        fmt::print("\nsegment {}: {}\n", index++, plain(segment["kind"]));
        (segment["kind"] == "engine" ? print_engine_segment : print_host_segment)(segment);
    }
}

} // namespace

void print_description(const Json& description) {
    fmt::print("{} program, {} bytes of weights\n", plain(description["format"]),
               plain(description["weight_bytes"]));
    for (const Json& entry : description["entries"])
        print_entry(entry);
}

} // namespace ane::cli
