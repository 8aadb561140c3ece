// SPDX-License-Identifier: MIT
// Shorthand for adding core operations. What would change nothing adds no node, and where there is
// a choice, the operations are those that the engine runs.
#pragma once

#include "compiler/onnx/notes.hpp"

#include <utility>

namespace ane::importer {

using graph::Binary;
using graph::element_count;
using graph::ElementType;
using graph::Reduce;
using graph::Shape;
using graph::Tensor;
using graph::Unary;
using graph::ValueId;
using Integers = std::vector<int64_t>;

/// `first`, `first + 1`, ... up to but without `end`.
Integers sequence(int64_t first, int64_t end);
/// The product of the dimensions from `first` up to but without `end`.
int64_t product(const Shape& shape, int64_t first, int64_t end);

class Builder {
public:
    Builder(graph::Graph& graph, Notes& notes, graph::Origin origin)
        : notes(notes), graph_(graph), origin_(std::move(origin)) {}

    Notes& notes;

    /// Keeps what is added from now on off the engine, whose fp16 would not do for it.
    void keep_exact() { origin_.exact = true; }
    /// The same, for what `build` adds.
    template <typename Build>
    ValueId exactly(const Build& build) {
        const bool before = std::exchange(origin_.exact, true);
        const ValueId result = build();
        origin_.exact = before;
        return result;
    }

    Shape shape(ValueId x) const { return graph_[x].shape; }
    /// Throws InputError unless it has `axes` axes. `role` names it in the message.
    Shape shape(ValueId x, int64_t axes, std::string_view role) const;
    int64_t rank(ValueId x) const { return std::ssize(graph_[x].shape); }
    ElementType type(ValueId x) const { return graph_[x].type; }
    bool is_float(ValueId x) const { return graph::is_float(type(x)); }
    /// Null unless the value is known at compile time.
    const Tensor* known(ValueId x) const { return graph_[x].constant.get(); }
    /// The value of a float constant of one element.
    std::optional<float> known_number(ValueId x) const;

    /// Floats become Float32, which mixes with any float type and loses nothing when stored.
    ValueId constant(Tensor tensor);
    ValueId integers(Shape shape, Integers elements);
    ValueId integer(int64_t value) { return integers({}, {value}); }
    /// 0 to `count - 1`, along `axis` of `rank` axes.
    ValueId iota(int64_t count, int64_t axis = 0, int64_t rank = 1);
    /// A scalar that can be combined with `like`.
    ValueId number(float value, ValueId like);

    ValueId add(graph::Operation op, std::vector<ValueId> inputs);
    ValueId apply(Unary::Kind kind, ValueId x, float alpha = 0, float beta = 0);
    ValueId apply(Binary::Kind kind, ValueId a, ValueId b);
    ValueId scale(ValueId x, float factor);
    ValueId offset(ValueId x, float addend);
    ValueId power(ValueId x, float exponent);
    ValueId logical_not(ValueId x);
    ValueId where(ValueId condition, ValueId a, ValueId b);
    ValueId matmul(ValueId a, ValueId b) { return add(graph::MatMul{}, {a, b}); }
    ValueId reduce(Reduce::Kind kind, ValueId x, Integers axes);
    /// Between float types this does nothing: only a model's outputs need the exact one.
    ValueId cast(ValueId x, ElementType to);

    ValueId reshape(ValueId x, Shape to);
    ValueId insert_axis(ValueId x, int64_t axis);
    ValueId expand(ValueId x, Shape to);
    ValueId pad(ValueId x, int64_t axis, int64_t before, int64_t after, float value = 0);
    ValueId gather(ValueId x, int64_t axis, ValueId indices);
    ValueId transpose(ValueId x, Integers order);
    ValueId swap_axes(ValueId x, int64_t a, int64_t b);
    ValueId slice(ValueId x, const graph::Slice& part);
    ValueId slice(ValueId x, int64_t axis, int64_t start, int64_t size, int64_t step = 1);
    /// The slice that takes all of `x`.
    graph::Slice whole(ValueId x) const;
    ValueId concat(std::vector<ValueId> parts, int64_t axis);
    /// The whole of `x`, `times` over along `axis`.
    ValueId tile(ValueId x, int64_t axis, int64_t times);
    /// The positions `indices` of `axis`, which are in range and not negative.
    ValueId take(ValueId x, int64_t axis, const Integers& indices);

    // Axes whose length is known only at run time: lengths.cpp.

    std::optional<Length> length(ValueId x) const;
    /// `x`, of which only the first `count` positions of `axis` are valid.
    ValueId with_length(ValueId x, ValueId count, int64_t axis);
    /// All of `x` as an ordinary value, with anything or with `filler` past its length.
    ValueId padded(ValueId x);
    ValueId padded(ValueId x, ValueId filler);

protected:
    graph::Graph& graph_;

private:
    ValueId add_with_lengths(graph::Operation op, const std::vector<ValueId>& inputs);

    graph::Origin origin_;
};

} // namespace ane::importer
