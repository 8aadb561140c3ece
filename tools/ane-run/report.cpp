// SPDX-License-Identifier: MIT
#include "tools/ane-run/report.hpp"

#include "compiler/support/arithmetic.hpp"
#include "compiler/support/printable.hpp"
#include "tools/cli/facts.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace ane::cli {
namespace {

struct Latency {
    double min, median, p99;

    explicit Latency(const std::vector<double>& ascending)
        : min(ascending.front()),
          median((ascending[(ascending.size() - 1) / 2] + ascending[ascending.size() / 2]) / 2),
          p99(ascending[ceil_div(std::ssize(ascending) * 99, 100) - 1]) {}
};

std::string latency_text(const Report& report) {
    const size_t runs = report.results.latencies_ms.size();
    const Latency latency(report.results.latencies_ms);
    const std::string spread = runs > 1 ? fmt::format(" (median of {}; min {:.3f}, p99 {:.3f})",
                                                      runs, latency.min, latency.p99)
                                        : "";
    return fmt::format("{:.3f} ms {}on {}{}, {}", latency.median,
                       report.results.state_length > 0 ? "for each token " : "",
                       report.device == "mock" ? "the mock" : report.device, spread,
                       counted(report.results.submits_per_run, "submit"));
}

void print_differences(std::string_view heading, const std::vector<Difference>& differences) {
    for (const Difference& each : differences)
        print_line(std::exchange(heading, ""),
                   fmt::format("{}: relative L2 {:.3g}%, largest difference {:.3g}", each.name,
                               each.relative_l2 * 100, each.max_absolute));
}

void print_classes(const std::vector<std::vector<Class>>& rows) {
    for (size_t row = 0; row < rows.size(); ++row) {
        fmt::print("\n{}", rows.size() > 1 ? fmt::format("batch item {}\n", row) : "");
        size_t width = 0;
        for (const Class& each : rows[row])
            width = std::max(width, each.label.empty() ? 0 : printable(each.label).size() + 2);
        for (const Class& each : rows[row])
            fmt::print("{:>6}  {:<{}}{:>9.4f}\n", each.index, printable(each.label), width,
                       each.score);
    }
}

Json text_or_null(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

Json differences_json(const std::vector<Difference>& differences) {
    Json list = Json::array();
    for (const Difference& each : differences)
        list.push_back({{"name", each.name},
                        {"relative_l2", each.relative_l2},
                        {"max_absolute", each.max_absolute}});
    return list;
}

Json layer_json(const Layer& layer) {
    return {{"name", layer.name},
            {"node", layer.node},
            {"op", layer.op},
            {"relative_l2", layer.error},
            {"inherited", layer.inherited}};
}

Json comparison_json(const Comparison& comparison) {
    Json overflows = Json::array();
    std::ranges::transform(comparison.overflows, std::back_inserter(overflows), layer_json);
    return {{"outputs", differences_json(comparison.outputs)},
            {"worst_layers", differences_json(comparison.worst_layers)},
            {"at_fault", comparison.at_fault ? layer_json(*comparison.at_fault) : Json()},
            {"overflows", overflows}};
}

void print_comparison(const Comparison& comparison) {
    print_differences("vs fp32", comparison.outputs);
    print_differences("worst", comparison.worst_layers);
    if (const std::optional<Layer>& layer = comparison.at_fault)
        print_line(
            "at fault",
            fmt::format("node '{}' ({}), where the error grows most: from {:.3g}% to {:.3g}%",
                        layer->node, layer->op, layer->inherited * 100, layer->error * 100));
}

Json overflows_json(const std::vector<Overflow>& overflows) {
    Json list = Json::array();
    for (const Overflow& each : overflows)
        list.push_back({{"node", text_or_null(each.node)},
                        {"job", each.job},
                        {"task", each.task},
                        {"kind", each.in_accumulator ? "accumulator" : "fp16"}});
    return list;
}

const Array* value_of(const Input& input) {
    return input.is_automatic() ? nullptr : &input.array;
}

Json classes_json(const std::vector<std::vector<Class>>& rows) {
    Json list = Json::array();
    for (size_t row = 0; row < rows.size(); ++row)
        for (const Class& each : rows[row])
            list.push_back({{"batch", row},
                            {"index", each.index},
                            {"label", text_or_null(each.label)},
                            {"score", each.score}});
    return list;
}

void add_tensors(Json& json, const Report& report) {
    Json& inputs = json["inputs"] = Json::array();
    for (const ane_tensor_info& tensor : report.session.program.inputs()) {
        const Input& input = report.session.inputs[inputs.size()];
        Json& entry = inputs.emplace_back(tensor_json(tensor, value_of(input)));
        entry["source"] = input.source;
        if (!input.preparation.empty())
            entry["preparation"] = input.preparation;
    }
    Json& outputs = json["outputs"] = Json::array();
    for (const ane_tensor_info& tensor : report.session.program.outputs()) {
        const Json file = report.files.empty() ? Json() : Json(report.files[outputs.size()]);
        const Array& value = report.results.outputs[outputs.size()];
        outputs.emplace_back(tensor_json(tensor, &value))["file"] = file;
    }
}

std::string device_text(const DeviceDescription& device) {
    // A problem names its device, so that it can stand alone.
    if (const std::string prefix = device.name + ": "; !device.problem.empty())
        return "unusable: " +
               device.problem.substr(device.problem.starts_with(prefix) ? prefix.size() : 0);
    if (device.name == "mock")
        return "a model of the M1's engine, run on the CPU";
    return device.notice.empty() ? "Neural Engine" : "Neural Engine; " + device.notice;
}

} // namespace

void print_text(const Report& report) {
    const Session& session = report.session;
    print_line("device", report.device);
    for (size_t i = 0; const ane_tensor_info& tensor : session.program.inputs()) {
        const Input& input = session.inputs[i++];
        if (is_cached(tensor))
            continue;
        print_line("input",
                   fmt::format("{} <- {}", tensor_text(tensor, value_of(input)), input.source));
        if (!input.preparation.empty())
            print_line("", input.preparation);
    }
    for (size_t i = 0; const ane_tensor_info& tensor : session.program.outputs()) {
        if (!is_cached(tensor))
            print_line("output", tensor_text(tensor, &report.results.outputs[i]) +
                                     (report.files.empty() ? "" : " -> " + report.files[i]));
        ++i;
    }
    if (session.compilation)
        print_line("compiled", fmt::format("in {:.0f} ms", session.compile_ms));
    print_facts(session.program);
    print_line("measured", latency_text(report));
    if (report.comparison)
        print_comparison(*report.comparison);
    print_classes(report.classes);
}

void print_json(const Report& report) {
    const Latency latency(report.results.latencies_ms);
    Json json = {
        {"device", report.device},
        {"compile_ms", report.session.compile_ms},
        {"runs", report.results.latencies_ms.size()},
        {"latency_ms", {{"min", latency.min}, {"median", latency.median}, {"p99", latency.p99}}},
        {"submits", report.results.submits_per_run}};
    add_facts(json, report.session.program);
    if (json.contains("cache"))
        json["cache"]["length"] = report.results.state_length;
    json["overflows"] = overflows_json(report.results.overflows);
    add_tensors(json, report);
    if (!report.classes.empty())
        json["top"] = classes_json(report.classes);
    if (report.comparison)
        json["compare"] = comparison_json(*report.comparison);
    if (!report.session.dump.empty())
        json["dump"] = report.session.dump;
    fmt::print("{}\n", to_text(json));
}

void print_devices(bool as_json) {
    const std::vector<DeviceDescription> devices = Device::list();
    const bool only_the_mock_works =
        std::ranges::count(devices, "", &DeviceDescription::problem) == 1;
    const std::string problem = only_the_mock_works ? Device("auto", 1).describe().problem : "";
    if (as_json) {
        Json list = Json::array();
        for (const DeviceDescription& device : devices)
            list.push_back({{"name", device.name},
                            {"problem", text_or_null(device.problem)},
                            {"notice", text_or_null(device.notice)}});
        fmt::print("{}\n", to_text({{"devices", list}, {"problem", text_or_null(problem)}}));
        return;
    }
    for (const DeviceDescription& device : devices)
        fmt::print("{:<20}{}\n", device.name, device_text(device));
    if (devices.size() == 1)
        fmt::print("Models run on the mock: {}.\n", problem);
}

} // namespace ane::cli
