// SPDX-License-Identifier: MIT
#include "compiler/target/task.hpp"

#include "compiler/graph/names.hpp"
#include "compiler/support/error.hpp"

#include <fmt/ranges.h>

namespace ane::target {
namespace {

std::string describe(const Convolution& conv) {
    return fmt::format("{} {}x{} stride={}x{} pad={},{}{}{}", conv.depthwise ? "depthwise" : "conv",
                       conv.rows.taps, conv.columns.taps, conv.rows.stride, conv.columns.stride,
                       conv.rows.pad, conv.columns.pad, conv.bias ? " bias" : "",
                       conv.scale != 1 ? fmt::format(" scale={}", conv.scale) : "");
}

std::string describe(const Copy& /*copy*/) {
    return "copy";
}

std::string describe(const Combine& combine) {
    return std::string(graph::name_of(combine.kind));
}

std::string describe(const ByScalar& work) {
    return fmt::format("{} {}", graph::name_of(work.kind), work.scalar);
}

std::string describe(const Reduction& reduction) {
    return fmt::format("reduce {}", graph::name_of(reduction.kind));
}

std::string describe(const View& view) {
    std::vector<std::string> axes;
    for (size_t axis = 0; axis < view.sizes.size(); ++axis) {
        const int64_t size = view.sizes[axis];
        axes.push_back(size == 1 ? "1" : fmt::format("{}:{}", size, view.strides[axis]));
    }
    return fmt::format("b{}+{}[{}]", view.buffer, view.offset, fmt::join(axes, " "));
}

std::string describe(const Task& task) {
    std::string line = describe(task.result) + " = " +
                       std::visit([](const auto& work) { return describe(work); }, task.work);
    for (const View& source : task.sources)
        line += " " + describe(source);
    if (task.activation)
        line += fmt::format(" then={}", graph::name_of(task.activation->kind));
    if (task.transposed)
        line += " transposed";
    if (task.tiling.height != 0)
        line += fmt::format(" tile={}", task.tiling.height);
    return fmt::format("{}  # {}\n", line, task.layer);
}

std::string describe(const Buffer& buffer) {
    constexpr std::array kinds = {"input", "output", "state", "scratch", "constant", "l2"};
    std::string text = fmt::format("{} {} bytes", kinds.at(size_t(buffer.kind)), buffer.bytes);
    if (buffer.bar != 0)
        text += fmt::format(" in bar {}", buffer.bar);
    if (buffer.address != 0)
        text += fmt::format(" at {}", buffer.address);
    return text;
}

} // namespace

bool Task::is_broadcast(size_t source) const {
    const PerAxis& sizes = sources[source].sizes;
    return std::holds_alternative<Combine>(work) &&
           !std::equal(sizes.begin() + Group, sizes.end(), result.sizes.begin() + Group);
}

void Chain::add_task(Task task) {
    if (std::ssize(tasks) == max_tasks)
        throw InputError("at node '{}' the model passes the limit of {} tasks; use a smaller batch",
                         task.layer, max_tasks);
    tasks.push_back(std::move(task));
}

BufferId Chain::add_buffer(Buffer::Kind kind, int64_t bytes) {
    buffers.push_back({.kind = kind, .bytes = bytes});
    return static_cast<BufferId>(buffers.size() - 1);
}

std::string to_string(const Chain& chain) {
    std::string text;
    for (size_t id = 0; id < chain.buffers.size(); ++id)
        text += fmt::format("b{}: {}\n", id, describe(chain.buffers[id]));
    for (const Task& task : chain.tasks)
        text += describe(task);
    return text;
}

} // namespace ane::target
