// SPDX-License-Identifier: MIT
#include "compiler/target/task.hpp"

#include "compiler/graph/names.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/error.hpp"
#include "compiler/support/printable.hpp"

#include <fmt/ranges.h>

#include <numbers>

namespace ane::target {
namespace {

std::string describe_scale(float scale) {
    return scale != 1 ? fmt::format(" scale={}", scale) : "";
}

std::string describe_storage(const Convolution& conv) {
    constexpr std::array formats = {"", " int8", " palette4", " palette8"};
    return std::string(formats.at(size_t(conv.format))) + (conv.stored_before ? " sparse" : "") +
           (conv.channel_scales ? " channel_scales" : "");
}

std::string describe(const Convolution& conv) {
    return fmt::format("{} {}x{} stride={}x{} pad={},{}{}{}{}{}",
                       conv.depthwise ? "depthwise" : "conv", conv.rows.taps, conv.columns.taps,
                       conv.rows.stride, conv.columns.stride, conv.rows.pad, conv.columns.pad,
                       conv.paired ? " paired" : "", conv.bias ? " bias" : "",
                       describe_scale(conv.scale), describe_storage(conv));
}

std::string describe(const Copy& copy) {
    return "copy" + describe_scale(copy.scale);
}

std::string describe(const ChannelMax& /*work*/) {
    return "channel_max";
}

std::string describe(const Combine& combine) {
    return std::string(graph::name_of(combine.kind)) + (combine.rectify_second ? " rectified" : "");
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
    return fmt::format("b{}+{}[{}]{}", view.buffer, view.offset, fmt::join(axes, " "),
                       view.interleave > 1 ? fmt::format("/{}", view.interleave) : "");
}

std::string describe(const Task& task) {
    std::string line = describe(task.result) + " = " +
                       std::visit([](const auto& work) { return describe(work); }, task.work);
    for (const View& source : task.sources)
        line += " " + describe(source);
    if (task.kept)
        line += " kept=" + describe(*task.kept);
    if (task.kernel)
        line += " kernel=" + describe(*task.kernel);
    if (task.activation)
        line += fmt::format(" then={}", graph::name_of(task.activation->kind));
    if (task.transposed)
        line += " transposed";
    if (task.tiling.height != 0)
        line += fmt::format(" tile={}", task.tiling.height);
    return fmt::format("{}  # {}\n", line, printable(task.layer));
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

View View::swapped() const {
    View view = *this;
    std::swap(view.sizes[Channel], view.sizes[Column]);
    std::swap(view.strides[Channel], view.strides[Column]);
    return view;
}

Convolution convolution_over(Window rows, Window columns, bool depthwise) {
    constexpr Window of_the_samples = {.taps = 9, .stride = 1, .pad = 4};
    const bool paired = depthwise && columns == of_the_samples && rows.stride == 1;
    if (paired)
        columns.stride = 2;
    return {.rows = rows, .columns = columns, .depthwise = depthwise, .paired = paired};
}

float Task::post_scale() const {
    const auto* copy = std::get_if<Copy>(&work);
    const float scale = convolution() ? convolution()->scale : copy ? copy->scale : 1;
    // The table holds powers of two.
    const bool exponential = activation && activation->kind == graph::Unary::Kind::Exp;
    return exponential ? scale * std::numbers::log2e_v<float> : scale;
}

std::set<BufferId> Task::buffers() const {
    std::set<BufferId> all = {result.buffer};
    for (const View& source : sources)
        all.insert(source.buffer);
    for (const std::optional<View>& view : {kernel, kept})
        if (view)
            all.insert(view->buffer);
    return all;
}

int64_t Task::positions_per_row() const {
    return ceil_div(extent()[Column], convolution() ? convolution()->results_per_position() : 1);
}

bool Task::is_broadcast(size_t source) const {
    const PerAxis& sizes = sources[source].sizes;
    return is<Combine>() &&
           !std::equal(sizes.begin() + Group, sizes.end(), result.sizes.begin() + Group);
}

void Chain::add_task(Task task) {
    if (std::ssize(tasks) == max_tasks)
        throw InputError("at node '{}' the model passes the limit of {} tasks; use a smaller "
                         "batch, or shorter sequences and loops",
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
