// SPDX-License-Identifier: MIT
#include "tools/ane-run/report.hpp"
#include "tools/cli/console.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace ane::cli {
namespace {

enum Track { Queue = 1, Tasks, Compute, Dma };

Json naming(const char* what, int track, const char* name) {
    return {{"ph", "M"}, {"name", what}, {"pid", 1}, {"tid", track}, {"args", {{"name", name}}}};
}

/// Times are whole nanoseconds, so that rounding cannot make neighbours overlap.
Json slice(Track track, const std::string& name, int64_t start, int64_t duration, Json details) {
    return {{"ph", "X"},
            {"cat", "modelled"},
            {"name", name},
            {"pid", 1},
            {"tid", track},
            {"ts", static_cast<double>(start) / 1e3},
            {"dur", static_cast<double>(duration) / 1e3},
            {"args", std::move(details)}};
}

/// The value holds until the counter's next.
Json counter(const char* name, const char* unit, int64_t start, double value) {
    return {{"ph", "C"},
            {"cat", "modelled"},
            {"name", name},
            {"pid", 1},
            {"ts", static_cast<double>(start) / 1e3},
            {"args", {{unit, value}}}};
}

void add_counters(Json& events, const ane_task_info& task, int64_t start) {
    const auto rate = [&](uint64_t bytes) {
        return bytes == 0 ? 0 : static_cast<double>(bytes) / task.modelled_seconds / 1e9;
    };
    events.push_back(counter("kernel DMA", "GB/s", start, rate(task.kernel_bytes)));
    events.push_back(
        counter("tile DMA", "GB/s", start, rate(task.source_bytes + task.result_bytes)));
    events.push_back(counter("L2 used up to", "bytes", start, static_cast<double>(task.l2_bytes)));
}

int64_t nanoseconds(double seconds) {
    return std::llround(seconds * 1e9);
}

void add_task(Json& events, const ane_task_info& task, size_t index, int64_t start) {
    const std::string name = task.layer ? task.layer : fmt::format("task {}", index);
    const int64_t whole = nanoseconds(task.modelled_seconds);
    const bool waits = task.modelled_dma_seconds > task.modelled_compute_seconds;
    add_counters(events, task, start);
    events.push_back(slice(Tasks, name, start, whole,
                           {{"task", index},
                            {"limit", waits ? "bandwidth" : "compute"},
                            {"l2_bytes", task.l2_bytes},
                            {"guess", task.guess ? Json(task.guess) : Json()}}));
    events.push_back(slice(Compute, name, start,
                           std::min(nanoseconds(task.modelled_compute_seconds), whole),
                           {{"macs", task.macs}}));
    events.push_back(slice(Dma, name, start,
                           std::min(nanoseconds(task.modelled_dma_seconds), whole),
                           {{"kernel_bytes", task.kernel_bytes},
                            {"source_bytes", task.source_bytes},
                            {"result_bytes", task.result_bytes}}));
}

} // namespace

std::string modelled_trace(const Program& program) {
    Json events =
        Json::array({naming("process_name", 0, "M1 Neural Engine (modelled, not measured)"),
                     naming("thread_name", Queue, "queue"), naming("thread_name", Tasks, "tasks"),
                     naming("thread_name", Compute, "compute"), naming("thread_name", Dma, "DMA")});
    const std::vector<ane_task_info> tasks = program.tasks();
    int64_t now = 0;
    for (size_t next = 0; next < tasks.size();) {
        const size_t first = next;
        const int64_t start = now;
        for (; next < tasks.size() && tasks[next].job == tasks[first].job; ++next) {
            add_task(events, tasks[next], next, now);
            now += nanoseconds(tasks[next].modelled_seconds);
        }
        events.push_back(slice(Queue, fmt::format("job {}", tasks[first].job), start, now - start,
                               {{"tasks", next - first}}));
    }
    add_counters(events, {}, now);
    const char* note = "Times are modelled from the descriptors, and leave out the host's work.";
    return to_text({{"traceEvents", events}, {"otherData", {{"note", note}}}}, -1) + "\n";
}

} // namespace ane::cli
