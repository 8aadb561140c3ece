// SPDX-License-Identifier: MIT
#include "compiler/schedule/usage.hpp"

#include <algorithm>
#include <utility>

namespace ane::schedule {

using namespace target;

std::span<const Operand> operands_of(const Task& task) {
    static constexpr std::array unary = {FirstSource, Result};
    static constexpr std::array binary = {FirstSource, SecondSource, Result};
    static constexpr std::array product = {FirstSource, Kernel, Result};
    if (task.sources.size() == 2)
        return binary;
    if (task.kernel)
        return product;
    return unary;
}

const View& view_of(const Task& task, Operand operand) {
    if (operand == Kernel && task.kernel)
        return *task.kernel;
    return operand == Result ? task.result : task.sources.at(operand);
}

View& view_of(Task& task, Operand operand) {
    return const_cast<View&>(view_of(std::as_const(task), operand));
}

Access access_of(const Task& task, size_t index, Operand operand) {
    if (operand == Result)
        return {index, operand, task.stored_result(), task.transposed};
    return {index, operand, view_of(task, operand)};
}

std::vector<Accesses> find_accesses(const Chain& chain) {
    std::vector<Accesses> accesses(chain.buffers.size());
    for (size_t index = 0; index < chain.tasks.size(); ++index) {
        const Task& task = chain.tasks[index];
        for (const Operand operand : operands_of(task))
            accesses[view_of(task, operand).buffer].push_back(access_of(task, index, operand));
    }
    return accesses;
}

Digits digits_of(const Accesses& accesses) {
    std::vector<View> views(accesses.size());
    std::ranges::transform(accesses, views.begin(), &Access::view);
    return Digits(views);
}

std::vector<Box> boxes_of(const Accesses& accesses, const Digits& digits) {
    std::vector<Box> boxes(accesses.size());
    std::ranges::transform(accesses, boxes.begin(),
                           [&](const Access& access) { return digits.box_of(access.view); });
    return boxes;
}

std::vector<Range> live_ranges(const Accesses& accesses, std::span<const Box> boxes, size_t digit) {
    std::vector<Range> live(boxes.size());
    for (size_t i = 0; i < live.size(); ++i)
        live[i].end = std::max(boxes[i][digit].end, i > 0 ? live[i - 1].end : 0);
    for (size_t i = live.size(); i-- > 0;) {
        live[i].start = boxes[i][digit].start;
        if (i + 1 == live.size())
            continue;
        live[i].start = std::min(live[i].start, live[i + 1].start);
        if (accesses[i].task == accesses[i + 1].task) // they happen together
            live[i].end = live[i + 1].end;
    }
    return live;
}

bool can_overwrite(const Task& task, Operand source) {
    const Convolution* conv = task.convolution();
    const bool has_window = conv && (conv->rows != Window{} || conv->columns != Window{});
    if (source > SecondSource || task.transposed || task.mixes_channels() || has_window ||
        task.is<Reduction>())
        return false;
    const View& read = task.sources[source];
    const auto is_apart_or_the_same = [&](const View& other) {
        return other.buffer != read.buffer ||
               (other.offset == read.offset && other.sizes == read.sizes &&
                other.strides == read.strides);
    };
    return read.sizes == task.result.sizes &&
           std::ranges::all_of(task.sources, is_apart_or_the_same);
}

} // namespace ane::schedule
