// SPDX-License-Identifier: MIT
// Operations that move elements without changing them.
#include "compiler/graph/float_view.hpp"
#include "compiler/graph/host/elements.hpp"
#include "compiler/graph/host/kernels.hpp"

#include <algorithm>

namespace ane::graph::host {
namespace {

/// The element at the origin of a walk, and the strides from it.
struct View {
    int64_t offset = 0;
    Strides strides;
};

View dense(const Tensor& tensor) {
    return {0, strides_of(tensor.shape, tensor.shape.size())};
}

using Axis = Walk<2>::Axis;

/// Goes tile by tile, so that a transposition uses all of each cache line that it touches.
template <typename T>
void copy_plane(const T* from, T* to, const Axis rows, const Axis columns) {
    constexpr int64_t tile = 32;
    const int64_t width = rows.size == 1 ? columns.size : tile;
    for (int64_t top = 0; top < rows.size; top += tile)
        for (int64_t left = 0; left < columns.size; left += width)
            for (int64_t y = top; y < std::min(top + tile, rows.size); ++y)
                for (int64_t x = left; x < std::min(left + width, columns.size); ++x)
                    to[y * rows.steps[1] + x * columns.steps[1]] =
                        from[y * rows.steps[0] + x * columns.steps[0]];
}

void copy(const Shape& shape, const Tensor& source, const View& from, Tensor& target,
          const View& to) {
    if (element_count(shape) == 0)
        return;
    Walk<2> walk(shape, {from.strides, to.strides});
    Axis rows;
    const auto contiguous = std::find_if(walk.outer.begin(), walk.outer.end(),
                                         [](const Axis& axis) { return axis.steps[0] == 1; });
    if (contiguous != walk.outer.end()) {
        rows = *contiguous;
        walk.outer.erase(contiguous);
    }
    with_element_type(source.type, [&]<typename T>(T) {
        walk.for_each_row([&](const auto& at) {
            copy_plane(elements<T>(source) + from.offset + at[0],
                       elements<T>(target) + to.offset + at[1], rows, walk.row);
        });
    });
}

void read_view(const Call& call, const View& view) {
    copy(call.result.shape, call[0], view, call.result, dense(call.result));
}

/// Writes the source's slices at `indices` along `axis`, in that order.
void take(const Tensor& source, int64_t axis, const Scratch<int64_t>& indices, Tensor& target) {
    const AroundAxis split = around(source.shape, axis);
    if (source.floats.view() && split.outer == 1) { // a few rows of an embedding table, perhaps
        std::vector<float> room;
        float* out = target.floats.data();
        for (const int64_t index : indices)
            out = std::copy_n(
                read_block(source.floats, split.size, {index, 1, 0, split.inner}, room).first,
                split.inner, out);
        return;
    }
    with_element_type(source.type, [&]<typename T>(T) {
        T* out = elements<T>(target);
        for (int64_t outer = 0; outer < split.outer; ++outer)
            for (const int64_t index : indices)
                out = std::copy_n(elements<T>(source) + (outer * split.size + index) * split.inner,
                                  split.inner, out);
    });
}

/// The element that a position outside 0..size-1 repeats.
int64_t padded_index(Pad::Mode mode, int64_t position, int64_t size) {
    if (mode == Pad::Mode::Edge || size == 1)
        return std::clamp<int64_t>(position, 0, size - 1);
    const int64_t period = mode == Pad::Mode::Wrap ? size : 2 * (size - 1);
    const int64_t phase = (position % period + period) % period;
    return phase < size ? phase : period - phase;
}

void pad_with_constant(const Pad& op, const Call& call) {
    with_element_type(call.result.type, [&]<typename T>(T) {
        std::fill_n(elements<T>(call.result), product(call.result.shape),
                    cast_float<T>(call.result.type, op.value));
    });
    View inside = dense(call.result);
    for (size_t axis = 0; axis < op.before.size(); ++axis)
        inside.offset += op.before[axis] * inside.strides[axis];
    copy(call[0].shape, call[0], dense(call[0]), call.result, inside);
}

/// Writes the padded form of the part of the source, from `axis` on, that starts at `from`.
template <typename T>
T* pad_by_repeating(const Pad& op, const Call& call, size_t axis, const T* from, T* out) {
    const Sizes shape = call[0].shape;
    if (axis == shape.size())
        return std::copy_n(from, 1, out);
    const int64_t stride = product(shape.subspan(axis + 1));
    for (int64_t i = 0; i < call.result.shape[axis]; ++i) {
        const int64_t index = padded_index(op.mode, i - op.before[axis], shape[axis]);
        out = pad_by_repeating(op, call, axis + 1, from + index * stride, out);
    }
    return out;
}

} // namespace

void run(const Concat& op, const Call& call) {
    View place = dense(call.result);
    for (const Tensor* part : call.inputs) {
        copy(part->shape, *part, dense(*part), call.result, place);
        place.offset += part->shape[op.axis] * place.strides[op.axis];
    }
}

void run(const Slice& op, const Call& call) {
    View view = dense(call[0]);
    for (size_t axis = 0; axis < op.sizes.size(); ++axis) {
        view.offset += op.starts[axis] * view.strides[axis];
        view.strides[axis] *= op.steps[axis];
    }
    read_view(call, view);
}

void run(const Transpose& op, const Call& call) {
    const Strides strides = dense(call[0]).strides;
    View view;
    for (const int64_t axis : op.order)
        view.strides.push_back(strides[axis]);
    read_view(call, view);
}

void run(const Reshape&, const Call& call) {
    call.result.floats = call[0].floats;
    call.result.integers = call[0].integers;
}

void run(const Expand& op, const Call& call) {
    read_view(call, {0, strides_of(call[0].shape, op.shape.size())});
}

void run(const Pad& op, const Call& call) {
    if (op.mode == Pad::Mode::Constant)
        return pad_with_constant(op, call);
    with_element_type(call.result.type, [&]<typename T>(T) {
        pad_by_repeating(op, call, 0, elements<T>(call[0]), elements<T>(call.result));
    });
}

void run(const Gather& op, const Call& call) {
    take(call[0], op.axis, checked_indices(call[1], call[0].shape[op.axis]), call.result);
}

} // namespace ane::graph::host
