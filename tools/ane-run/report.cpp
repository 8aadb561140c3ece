// SPDX-License-Identifier: MIT
#include "tools/ane-run/report.hpp"

#include "compiler/support/arithmetic.hpp"
#include "tools/cli/facts.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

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
    return fmt::format("{:.3f} ms on {}{}, {}", latency.median,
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
            width = std::max(width, each.label.empty() ? 0 : each.label.size() + 2);
        for (const Class& each : rows[row])
            fmt::print("{:>6}  {:<{}}{:>9.4f}\n", each.index, each.label, width, each.score);
    }
}

Json differences_json(const std::vector<Difference>& differences) {
    Json list = Json::array();
    for (const Difference& each : differences)
        list.push_back({{"name", each.name},
                        {"relative_l2", each.relative_l2},
                        {"max_absolute", each.max_absolute}});
    return list;
}

Json classes_json(const std::vector<std::vector<Class>>& rows) {
    Json list = Json::array();
    for (size_t row = 0; row < rows.size(); ++row)
        for (const Class& each : rows[row])
            list.push_back({{"batch", row},
                            {"index", each.index},
                            {"label", each.label.empty() ? Json() : Json(each.label)},
                            {"score", each.score}});
    return list;
}

void add_tensors(Json& json, const Report& report) {
    Json& inputs = json["inputs"] = Json::array();
    for (const ane_tensor_info& tensor : report.session.program.inputs()) {
        const Input& input = report.session.inputs[inputs.size()];
        Json& entry = inputs.emplace_back(tensor_json(tensor));
        entry["source"] = input.source;
        if (!input.preparation.empty())
            entry["preparation"] = input.preparation;
    }
    Json& outputs = json["outputs"] = Json::array();
    for (const ane_tensor_info& tensor : report.session.program.outputs()) {
        const Json file = report.files.empty() ? Json() : Json(report.files[outputs.size()]);
        outputs.emplace_back(tensor_json(tensor))["file"] = file;
    }
}

} // namespace

void print_text(const Report& report) {
    const Session& session = report.session;
    print_line("device", report.device);
    for (size_t i = 0; const ane_tensor_info& tensor : session.program.inputs()) {
        const Input& input = session.inputs[i++];
        print_line("input", fmt::format("{} <- {}", tensor_text(tensor), input.source));
        if (!input.preparation.empty())
            print_line("", input.preparation);
    }
    for (size_t i = 0; const ane_tensor_info& tensor : session.program.outputs())
        print_line("output",
                   tensor_text(tensor) + (report.files.empty() ? "" : " -> " + report.files[i++]));
    if (session.compilation)
        print_line("compiled", fmt::format("in {:.0f} ms", session.compile_ms));
    print_facts(session.program);
    print_line("measured", latency_text(report));
    if (report.comparison) {
        print_differences("vs fp32", report.comparison->outputs);
        print_differences("worst", report.comparison->worst_layers);
    }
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
    add_tensors(json, report);
    if (!report.classes.empty())
        json["top"] = classes_json(report.classes);
    if (report.comparison)
        json["compare"] = {{"outputs", differences_json(report.comparison->outputs)},
                           {"worst_layers", differences_json(report.comparison->worst_layers)}};
    if (!report.session.dump.empty())
        json["dump"] = report.session.dump;
    fmt::print("{}\n", to_text(json));
}

void print_devices(bool as_json) {
    Json list = Json::array();
    for (const DeviceDescription& device : Device::list()) {
        const bool usable = device.problem.empty();
        list.push_back(
            {{"name", device.name}, {"problem", usable ? Json() : Json(device.problem)}});
        if (!as_json)
            fmt::print("{:<20}{}\n", device.name,
                       !usable                 ? "unusable: " + device.problem
                       : device.name == "mock" ? "a model of the M1's engine, run on the CPU"
                                               : "Neural Engine");
    }
    if (as_json)
        fmt::print("{}\n", to_text({{"devices", list}}));
    else if (list.size() == 1)
        fmt::print("No Neural Engine was found on this machine.\n");
}

} // namespace ane::cli
