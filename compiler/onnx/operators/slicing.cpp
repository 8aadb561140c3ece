// SPDX-License-Identifier: MIT
// Slice, with bounds that are constant, or that are a constant distance apart.
#include "compiler/onnx/lengths.hpp"
#include "compiler/onnx/operators/operators.hpp"
#include "compiler/support/arithmetic.hpp"

#include <algorithm>

namespace ane::importer::operators {
namespace {

using enum Binary::Kind;

void narrow(graph::Slice& part, int64_t axis, int64_t start, int64_t end, int64_t step) {
    if (step == 0)
        throw InputError("a step is 0");
    const int64_t size = part.sizes[axis];
    if (size == 0)
        return;
    step = std::clamp(step, -size, size);
    const int64_t last = step > 0 ? size : size - 1;
    start = std::clamp<int64_t>(start < 0 ? start + size : start, 0, last);
    end = std::clamp<int64_t>(end < 0 ? end + size : end, step > 0 ? 0 : -1, last);
    const int64_t distance = std::max<int64_t>(step > 0 ? end - start : start - end, 0);
    part.starts[axis] = start;
    part.sizes[axis] = ceil_div(distance, std::abs(step));
    part.steps[axis] = part.sizes[axis] > 1 ? step : 1;
}

/// How far each end is past its start, if that is fixed although the starts are not.
std::optional<Integers> fixed_distances(Conversion& node) {
    if (node.opset < 10 || node.known(node.input(1)) || node.length(node.input(0)))
        return std::nullopt;
    const std::vector<Term> starts = node.terms(node.input(1));
    const std::vector<Term> ends = node.terms(node.input(2));
    if (starts.size() != ends.size() ||
        std::ranges::none_of(starts, [](const Term& term) { return term.source.has_value(); }))
        return std::nullopt;
    Integers distances(starts.size());
    for (size_t i = 0; i < starts.size(); ++i) {
        if (starts[i].source != ends[i].source || starts[i].index != ends[i].index)
            return std::nullopt;
        if (starts[i].source &&
            __builtin_sub_overflow(ends[i].offset, starts[i].offset, &distances[i]))
            return std::nullopt;
    }
    return distances;
}

/// A window that ONNX would cut short gets an index out of range, and so fails when it is run.
ValueId moving_window(Conversion& node, ValueId x, int64_t axis, ValueId start, int64_t distance,
                      int64_t step) {
    const int64_t size = node.shape(x)[axis];
    if (step < 1 || step > graph::max_elements || distance < 0 || distance > size)
        node.unsupported(fmt::format("a moving window of {} by steps of {}", distance, step));
    const ValueId offsets =
        node.apply(Mul, node.iota(ceil_div(distance, step)), node.integer(step));
    const ValueId crosses_end = node.apply(Min, node.apply(Less, start, node.integer(0)),
                                           node.apply(LessOrEqual, node.integer(-distance), start));
    const ValueId first = node.where(crosses_end, node.integer(size), start);
    return node.gather(x, axis, node.apply(Add, first, offsets));
}

/// Along an axis of run-time length, which the slice's own length then follows.
ValueId shortened(Conversion& node, ValueId x, const Length& length, int64_t start, int64_t end,
                  int64_t step) {
    if (start < 0 || end < 0 || step != 1)
        refuse_length();
    graph::Slice part = node.whole(x);
    narrow(part, length.axis, start, end, step);
    if (part.sizes == node.shape(x))
        return x;
    const ValueId kept = node.slice(node.padded(x), part);
    const ValueId past_start =
        node.apply(Sub, node.apply(Min, length.count, node.integer(end)), node.integer(start));
    return node.with_length(kept, node.apply(Unary::Kind::Relu, past_start), length.axis);
}

Integers offsets_of(const std::vector<Term>& terms) {
    Integers offsets(terms.size());
    std::ranges::transform(terms, offsets.begin(), &Term::offset);
    return offsets;
}

} // namespace

ValueId slice(Conversion& node) {
    ValueId x = node.input(0);
    const auto distances = fixed_distances(node);
    const auto bounds = [&](std::string_view name, size_t index) {
        return distances ? offsets_of(node.terms(node.input(index)))
                         : node.required_list(name, index, 10);
    };
    const Integers starts = bounds("starts", 1);
    const Integers ends = bounds("ends", 2);
    const Integers axes = resolve_axes(
        node.list("axes", 3, 10).value_or(sequence(0, std::ssize(starts))), node.rank(x));
    const Integers steps = node.opset >= 10 && node.has_input(4) ? node.integer_input(4, "steps")
                                                                 : Integers(starts.size(), 1);
    check_length("ends", ends.size(), starts.size());
    check_length("axes", axes.size(), starts.size());
    check_length("steps", steps.size(), starts.size());
    graph::Slice part = node.whole(x);
    for (int64_t i = 0; i < std::ssize(axes); ++i) {
        const auto length = node.length(x);
        if (distances && node.terms(node.input(1))[i].source) {
            const ValueId start = node.slice(node.cast(node.input(1), ElementType::Int64),
                                             resolve_axis(0, node.rank(node.input(1))), i, 1);
            x = moving_window(node, x, axes[i], start, (*distances)[i], steps[i]);
        } else if (length && length->axis == axes[i]) {
            x = shortened(node, x, *length, starts[i], ends[i], steps[i]);
        } else {
            narrow(part, axes[i], starts[i], ends[i], steps[i]);
            continue;
        }
        part.sizes[axes[i]] = node.shape(x)[axes[i]];
    }
    return node.slice(x, part);
}

} // namespace ane::importer::operators
