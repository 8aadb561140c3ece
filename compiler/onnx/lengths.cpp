// SPDX-License-Identifier: MIT
#include "compiler/onnx/lengths.hpp"

#include "compiler/onnx/builder.hpp"
#include "compiler/support/error.hpp"

#include <algorithm>

namespace ane::importer {
namespace {

constexpr auto accepting = std::to_array<std::string_view>({"Abs",
                                                            "Add",
                                                            "And",
                                                            "ArgMax",
                                                            "ArgMin",
                                                            "Cast",
                                                            "Ceil",
                                                            "Clip",
                                                            "Compress",
                                                            "Concat",
                                                            "Div",
                                                            "Equal",
                                                            "Exp",
                                                            "Expand",
                                                            "Flatten",
                                                            "Floor",
                                                            "Gather",
                                                            "GatherND",
                                                            "Greater",
                                                            "GreaterOrEqual",
                                                            "Identity",
                                                            "Less",
                                                            "LessOrEqual",
                                                            "MatMul",
                                                            "Max",
                                                            "Min",
                                                            "Mul",
                                                            "Neg",
                                                            "NonMaxSuppression",
                                                            "NonZero",
                                                            "Not",
                                                            "Or",
                                                            "Pad",
                                                            "Pow",
                                                            "ReduceMax",
                                                            "ReduceMean",
                                                            "ReduceMin",
                                                            "ReduceSum",
                                                            "Relu",
                                                            "Reshape",
                                                            "Round",
                                                            "Shape",
                                                            "Sigmoid",
                                                            "Slice",
                                                            "Split",
                                                            "Sqrt",
                                                            "Squeeze",
                                                            "Sub",
                                                            "Transpose",
                                                            "Unsqueeze",
                                                            "Where"});

void require(bool sound) {
    if (!sound)
        refuse_length();
}

/// One overload for each operation that can carry a length.
struct Carrier {
    const graph::Graph& graph;
    const Notes& notes;
    const graph::Node& node;

    const Shape& shape(size_t input) const { return graph[node.inputs[input]].shape; }
    const Shape& result() const { return graph[node.output].shape; }

    std::optional<Length> length(size_t input) const {
        const auto found = notes.lengths.find(node.inputs[input]);
        return found == notes.lengths.end() ? std::nullopt : std::optional(found->second);
    }

    Length first() const {
        if (const auto found = length(0))
            return *found;
        refuse_length();
    }

    Length first_unless_along(int64_t axis) const {
        require(first().axis != axis);
        return first();
    }

    /// Every input has the same length, or is repeated along its axis.
    Length broadcast() const {
        const auto added = [&](size_t i) { return std::ssize(result()) - std::ssize(shape(i)); };
        Length common;
        for (size_t i = 0; i < node.inputs.size(); ++i)
            if (const auto own = length(i))
                common = {own->count, own->axis + added(i)};
        for (size_t i = 0; i < node.inputs.size(); ++i) {
            const int64_t axis = common.axis - added(i);
            require(length(i) ? length(i) == Length{common.count, axis}
                              : axis < 0 || shape(i)[axis] == 1);
        }
        return common;
    }

    using Result = std::optional<Length>;

    Result operator()(const auto& /*op*/) const { refuse_length(); }
    Result operator()(const Unary& /*op*/) const { return first(); }
    Result operator()(const graph::Cast& /*op*/) const { return first(); }
    Result operator()(const graph::Where& /*op*/) const { return broadcast(); }
    Result operator()(const graph::ArgExtreme& op) const { return first_unless_along(op.axis); }

    Result operator()(const Binary& op) const {
        // What lies past the length could be an integer's divisor of zero.
        require(is_float(graph[node.output].type) ||
                (op.kind != Binary::Kind::Pow && (op.kind != Binary::Kind::Div || !length(1))));
        return broadcast();
    }

    Result operator()(const Reduce& op) const {
        require(std::ranges::count(op.axes, first().axis) == 0);
        return first();
    }

    Result operator()(const graph::MatMul& /*op*/) const {
        require(!length(1) && shape(1).size() == 2);
        return first_unless_along(std::ssize(shape(0)) - 1);
    }

    Result operator()(const graph::Concat& op) const {
        for (size_t i = 1; i < node.inputs.size(); ++i)
            require(length(i) == first());
        return first_unless_along(op.axis);
    }

    Result operator()(const graph::Slice& op) const {
        const int64_t axis = first().axis;
        require(op.steps[axis] == 1 && op.sizes[axis] == shape(0)[axis]);
        return first();
    }

    Result operator()(const graph::Transpose& op) const {
        return Length{first().count, std::ranges::find(op.order, first().axis) - op.order.begin()};
    }

    Result operator()(const graph::Reshape& op) const {
        const auto [count, from] = first();
        for (int64_t axis = 0; axis < std::ssize(op.shape); ++axis)
            if (op.shape[axis] == shape(0)[from] && element_count(op.shape) > 0 &&
                product(op.shape, 0, axis) == product(shape(0), 0, from))
                return Length{count, axis};
        refuse_length();
    }

    Result operator()(const graph::Gather& op) const {
        const auto data = length(0);
        const auto indices = length(1);
        if (data && data->axis != op.axis) {
            require(!indices);
            const int64_t shift = data->axis > op.axis ? std::ssize(shape(1)) - 1 : 0;
            return Length{data->count, data->axis + shift};
        }
        // A negative constant has already been counted from the wrong end.
        require(!graph[node.inputs[1]].constant);
        return indices ? Result({indices->count, op.axis + indices->axis}) : std::nullopt;
    }
};

} // namespace

std::span<const std::string_view> operators_that_take_lengths() {
    return accepting;
}

std::optional<Length> carried_length(const graph::Graph& graph, const Notes& notes,
                                     const graph::Node& node) {
    return std::visit(Carrier{graph, notes, node}, node.op);
}

void refuse_length() {
    throw InputError("it needs the size of an axis that is known only at run time; end the model "
                     "before this node, or see Documentation/operators.md for what may follow "
                     "NonMaxSuppression, NonZero and Compress");
}

std::optional<Length> Builder::length(ValueId x) const {
    const auto found = notes.lengths.find(x);
    return found == notes.lengths.end() ? std::nullopt : std::optional(found->second);
}

ValueId Builder::padded(ValueId x) {
    if (!length(x))
        return x;
    keep_exact();
    return graph_.add(graph::Reshape{shape(x)}, {x}, origin_);
}

ValueId Builder::padded(ValueId x, ValueId filler) {
    const auto valid = length(x);
    if (!valid)
        return x;
    const ValueId all = padded(x);
    const ValueId positions = iota(shape(x)[valid->axis], valid->axis, rank(x));
    return where(apply(Binary::Kind::Less, positions, valid->count), all, filler);
}

ValueId Builder::with_length(ValueId x, ValueId count, int64_t axis) {
    if (known(count))
        return slice(x, axis, 0, known(count)->integers.at(0));
    if (shape(x)[axis] == 0)
        return x;
    keep_exact();
    const ValueId roomy = shape(x)[axis] == 1 ? tile(x, axis, 2) : x;
    ensure(!known(roomy), "a value with a length is computed");
    // A value of its own, as `x` may have other readers.
    const ValueId result = graph_.add(graph::Reshape{shape(roomy)}, {roomy}, origin_);
    notes.lengths[result] = {reshape(count, {1}), axis};
    return result;
}

ValueId Builder::add_with_lengths(graph::Operation op, const std::vector<ValueId>& inputs) {
    keep_exact();
    std::vector<ValueId> operands = inputs;
    if (const auto* gather = std::get_if<graph::Gather>(&op); gather && !is_float(inputs[1])) {
        ValueId indices = cast(padded(inputs[1], number(0, inputs[1])), ElementType::Int64);
        if (const auto data = length(inputs[0]); data && data->axis == gather->axis)
            indices = where(apply(Binary::Kind::Less, indices, integer(0)),
                            apply(Binary::Kind::Add, indices, reshape(data->count, {})), indices);
        operands[1] = indices;
    }
    const ValueId result = graph_.add(op, std::move(operands), origin_);
    if (const auto carried = carried_length(graph_, notes, {std::move(op), inputs, result}))
        notes.lengths[result] = *carried;
    return result;
}

} // namespace ane::importer
