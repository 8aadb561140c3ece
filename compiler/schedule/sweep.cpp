// SPDX-License-Identifier: MIT
#include "compiler/schedule/sweep.hpp"

#include "compiler/schedule/cut.hpp"

#include <numeric>

namespace ane::schedule {

using namespace target;

namespace {

class DisjointSets {
public:
    explicit DisjointSets(size_t count) : parents_(count) {
        std::iota(parents_.begin(), parents_.end(), 0);
    }

    size_t find(size_t member) {
        while (parents_[member] != member)
            member = parents_[member] = parents_[parents_[member]];
        return member;
    }
    void unite(size_t a, size_t b) { parents_[find(a)] = find(b); }

private:
    std::vector<size_t> parents_;
};

} // namespace

bool can_band(const Task& task, Axis axis) {
    const int64_t length = task.result.sizes[axis];
    if (length <= granule(task, axis))
        return false;
    const Convolution* conv = task.convolution();
    if (conv && conv->weights && axis == Channel) // a pass has consecutive filters
        return task.result.sizes[Group] == 1;
    if (conv && axis == Column)
        return conv->columns == Window{} && length == task.sources[0].sizes[Column];
    // No band may lie wholly in the padding.
    return !conv || axis != Row ||
           (conv->rows.pad < conv->rows.taps &&
            (length - 1) * conv->rows.stride - conv->rows.pad < task.sources[0].sizes[Row]);
}

std::optional<Sweep> sweep_of(const Task& task, Operand operand, std::optional<Axis> along,
                              const Digits& digits) {
    if (!along)
        return std::nullopt;
    const Axis axis = *along;
    const View& view = view_of(task, operand);
    const bool is_source = operand <= SecondSource;
    if (view.sizes[axis] == 1 || view.strides[axis] == 0 || view.interleave > 1 ||
        (is_source && axis == Channel && task.mixes_channels()) ||
        (operand == Kernel && axis >= Row))
        return std::nullopt;
    const size_t digit = digits.digit_of(view.strides[axis]);
    const int64_t step = view.strides[axis] / digits.unit(digit);
    const Range range = digits.box_of(view)[digit];
    const int64_t inner = range.size() - (view.sizes[axis] - 1) * step;
    if (inner > step)
        return std::nullopt;
    const Window window =
        is_source && axis == Row && task.convolution() ? task.convolution()->rows : Window{};
    return Sweep{digit, range.start - window.pad * step, window.stride * step,
                 (window.taps - 1) * step + inner};
}

Dimensions find_dimensions(const Chain& chain, std::span<const Digits> digits) {
    const size_t first_digit = chain.tasks.size() * all_axes.size();
    DisjointSets sets(first_digit + digits.size() * max_digits);
    for (size_t index = 0; index < chain.tasks.size(); ++index) {
        const Task& task = chain.tasks[index];
        for (const Axis axis : all_axes) {
            for (const Operand operand : operands_of(task)) {
                const BufferId buffer = view_of(task, operand).buffer;
                if (const std::optional sweep = sweep_of(task, operand, axis, digits[buffer]))
                    sets.unite(index * all_axes.size() + axis,
                               first_digit + buffer * max_digits + sweep->digit);
            }
        }
    }
    Dimensions dimensions(chain.tasks.size());
    for (size_t node = 0; node < first_digit; ++node)
        dimensions[node / all_axes.size()][node % all_axes.size()] = sets.find(node);
    return dimensions;
}

} // namespace ane::schedule
