// SPDX-License-Identifier: MIT
// Every dimension and attribute is first bounded by `max_elements`, so no sum or product of two
// of them can overflow.
#include "compiler/graph/shape_rules.hpp"

#include "compiler/graph/names.hpp"
#include "compiler/support/error.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace ane::graph {
namespace {

using Inputs = std::span<const Value* const>;

Value result(ElementType type, Shape shape) {
    return {{}, type, std::move(shape), nullptr};
}

void need_inputs(Inputs in, size_t fewest, size_t most) {
    if (in.size() < fewest || in.size() > most)
        throw InputError("the operation cannot take {} inputs", in.size());
}

void need_range(const char* what, int64_t value, int64_t least, int64_t most = max_elements) {
    if (value < least || value > most)
        throw InputError("{} is {}; it must be from {} to {}", what, value, least, most);
}

void need_axis(int64_t axis, const Shape& shape) {
    if (axis < 0 || axis >= std::ssize(shape))
        throw InputError("shape {} has no axis {}", to_string(shape), axis);
}

void need_rank(const char* what, const Shape& shape, size_t rank) {
    if (shape.size() != rank)
        throw InputError("{} has shape {}; it must have {} axes", what, to_string(shape), rank);
}

void need_shape(const char* what, const Value& value, const Shape& shape) {
    if (value.shape != shape)
        throw InputError("{} have shape {}; it must be {}", what, to_string(value.shape),
                         to_string(shape));
}

void need_one_per_axis(const char* what, const std::vector<int64_t>& list, const Shape& shape) {
    if (list.size() != shape.size())
        throw InputError("{} {} must have one entry for each axis of {}", what, to_string(list),
                         to_string(shape));
}

void need_type(bool accepted, const Value& value) {
    if (!accepted)
        throw InputError("the operation does not take {}", type_name(value.type));
}

ElementType common_type(Inputs in) {
    ElementType type = in[0]->type;
    for (const Value* value : in) {
        if (value->type != type && !(is_float(type) && is_float(value->type)))
            throw InputError("the inputs have different types, {} and {}", type_name(type),
                             type_name(value->type));
        if (type == ElementType::Float32)
            type = value->type;
    }
    return type;
}

void need_bias(Inputs in, int64_t channels) {
    if (in.size() == 3 && in[2]->shape != Shape{channels})
        throw InputError("the bias has shape {}; it must be [{}]", to_string(in[2]->shape),
                         channels);
}

int64_t swept_size(int64_t size, int64_t window, const Sweep& sweep, int64_t overhang) {
    need_range("the window", window, 1);
    need_range("the stride", sweep.stride, 1);
    need_range("the dilation", sweep.dilation, 1);
    need_range("the padding", sweep.pad_before, 0);
    need_range("the padding", sweep.pad_after, 0);
    need_range("the overhang", overhang, 0, sweep.stride - 1);
    const int64_t reach = (window - 1) * sweep.dilation + 1;
    const int64_t padded = size + sweep.pad_before + sweep.pad_after + overhang;
    if (reach > padded)
        throw InputError("a window that spans {} does not fit in a padded input of {}", reach,
                         padded);
    return (padded - reach) / sweep.stride + 1;
}

Value rule(const Conv& op, Inputs in) {
    need_inputs(in, 2, 3);
    need_type(is_float(common_type(in)), *in[0]);
    const Shape& x = in[0]->shape;
    const Shape& w = in[1]->shape;
    need_rank("the input", x, 4);
    need_rank("the weight", w, 4);
    need_range("the number of groups", op.groups, 1);
    if (w[1] * op.groups != x[1] || w[0] % op.groups != 0)
        throw InputError("weights of shape {} in {} group(s) do not fit an input of shape {}",
                         to_string(w), op.groups, to_string(x));
    need_bias(in, w[0]);
    return result(common_type(in), {x[0], w[0], swept_size(x[2], w[2], op.sweep[0], 0),
                                    swept_size(x[3], w[3], op.sweep[1], 0)});
}

Value rule(const Pool& op, Inputs in) {
    need_inputs(in, 1, 1);
    need_type(is_float(in[0]->type) ||
                  (op.kind == Pool::Kind::Max && element_bytes(in[0]->type) == 1),
              *in[0]);
    Shape shape = in[0]->shape;
    need_rank("the input", shape, 4);
    for (size_t i = 0; i < 2; ++i)
        shape[2 + i] = swept_size(shape[2 + i], op.window[i], op.sweep[i], op.overhang[i]);
    return result(in[0]->type, shape);
}

Value rule(const MatMul&, Inputs in) {
    need_inputs(in, 2, 3);
    need_type(common_type(in) != ElementType::Bool, *in[0]);
    const Shape& a = in[0]->shape;
    const Shape& b = in[1]->shape;
    if (a.size() < 2 || b.size() < 2 || a.back() != b.end()[-2])
        throw InputError("matrices of shapes {} and {} cannot be multiplied", to_string(a),
                         to_string(b));
    need_bias(in, b.back());
    Shape shape = broadcast({a.begin(), a.end() - 2}, {b.begin(), b.end() - 2});
    shape.insert(shape.end(), {a.end()[-2], b.back()});
    return result(common_type(in), shape);
}

Value rule(const Binary& op, Inputs in) {
    using enum Binary::Kind;
    need_inputs(in, 2, 2);
    const ElementType type = common_type(in);
    const bool compares = op.kind == Equal || op.kind == Less || op.kind == LessOrEqual;
    need_type(type != ElementType::Bool || compares || op.kind == Max || op.kind == Min, *in[0]);
    need_type(!is_float(type) || op.kind < BitAnd, *in[0]);
    return result(compares ? ElementType::Bool : type, broadcast(in[0]->shape, in[1]->shape));
}

Value rule(const Unary& op, Inputs in) {
    using enum Unary::Kind;
    need_inputs(in, 1, 1);
    need_type(is_float(in[0]->type) || op.kind == Relu || op.kind == Abs || op.kind == Sign,
              *in[0]);
    return result(in[0]->type, in[0]->shape);
}

Value rule(const Reduce& op, Inputs in) {
    need_inputs(in, 1, 1);
    need_type(in[0]->type != ElementType::Bool || op.kind == Reduce::Kind::Max ||
                  op.kind == Reduce::Kind::Min,
              *in[0]);
    if (std::adjacent_find(op.axes.begin(), op.axes.end(), std::greater_equal()) != op.axes.end())
        throw InputError("axes {} must ascend, without repeats", to_string(op.axes));
    Shape shape = in[0]->shape;
    for (const int64_t axis : op.axes) {
        need_axis(axis, in[0]->shape);
        shape[axis] = 1;
    }
    return result(in[0]->type, shape);
}

Value rule(const ArgExtreme& op, Inputs in) {
    need_inputs(in, 1, 1);
    Shape shape = in[0]->shape;
    need_axis(op.axis, shape);
    if (shape[op.axis] == 0)
        throw InputError("axis {} of shape {} is empty", op.axis, to_string(shape));
    shape[op.axis] = 1;
    return result(ElementType::Int64, shape);
}

Value rule(const Softmax& op, Inputs in) {
    need_inputs(in, 1, 1);
    need_type(is_float(in[0]->type), *in[0]);
    need_axis(op.axis, in[0]->shape);
    return result(in[0]->type, in[0]->shape);
}

Value rule(const Concat& op, Inputs in) {
    need_inputs(in, 1, max_elements);
    Shape shape = in[0]->shape;
    need_axis(op.axis, shape);
    int64_t total = 0;
    for (const Value* part : in) {
        if (part->shape.size() == shape.size())
            shape[op.axis] = part->shape[op.axis];
        if (part->shape != shape)
            throw InputError("shapes {} and {} cannot be joined along axis {}",
                             to_string(in[0]->shape), to_string(part->shape), op.axis);
        total += shape[op.axis];
    }
    shape[op.axis] = total;
    return result(common_type(in), shape);
}

Value rule(const Slice& op, Inputs in) {
    need_inputs(in, 1, 1);
    const Shape& shape = in[0]->shape;
    need_one_per_axis("starts", op.starts, shape);
    need_one_per_axis("steps", op.steps, shape);
    need_one_per_axis("sizes", op.sizes, shape);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        need_range("the slice's size", op.sizes[axis], 0, shape[axis]);
        need_range("the slice's step", op.steps[axis], -max_elements);
        if (op.steps[axis] == 0)
            throw InputError("the slice's step is 0");
        const bool empty = op.sizes[axis] == 0;
        need_range("the slice's start", op.starts[axis], 0, shape[axis] - (empty ? 0 : 1));
        if (!empty)
            need_range("the slice's last index",
                       op.starts[axis] + (op.sizes[axis] - 1) * op.steps[axis], 0, shape[axis] - 1);
    }
    return result(in[0]->type, op.sizes);
}

Value rule(const Transpose& op, Inputs in) {
    need_inputs(in, 1, 1);
    Shape shape(in[0]->shape.size());
    std::iota(shape.begin(), shape.end(), 0);
    if (!std::is_permutation(shape.begin(), shape.end(), op.order.begin(), op.order.end()))
        throw InputError("{} is not an order of the axes of {}", to_string(op.order),
                         to_string(in[0]->shape));
    for (size_t axis = 0; axis < shape.size(); ++axis)
        shape[axis] = in[0]->shape[op.order[axis]];
    return result(in[0]->type, shape);
}

Value rule(const Reshape& op, Inputs in) {
    need_inputs(in, 1, 1);
    if (element_count(op.shape) != element_count(in[0]->shape))
        throw InputError("shape {} cannot be reshaped to {}", to_string(in[0]->shape),
                         to_string(op.shape));
    return result(in[0]->type, op.shape);
}

Value rule(const Expand& op, Inputs in) {
    need_inputs(in, 1, 1);
    if (broadcast(in[0]->shape, op.shape) != op.shape)
        throw InputError("shape {} cannot be expanded to {}", to_string(in[0]->shape),
                         to_string(op.shape));
    return result(in[0]->type, op.shape);
}

Value rule(const Pad& op, Inputs in) {
    need_inputs(in, 1, 1);
    Shape shape = in[0]->shape;
    need_one_per_axis("the padding", op.before, shape);
    need_one_per_axis("the padding", op.after, shape);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        need_range("the padding", op.before[axis], 0);
        need_range("the padding", op.after[axis], 0);
        const int64_t added = op.before[axis] + op.after[axis];
        if (shape[axis] == 0 && added > 0 && op.mode != Pad::Mode::Constant)
            throw InputError("an empty axis cannot be padded in {} mode", name_of(op.mode));
        shape[axis] += added;
    }
    return result(in[0]->type, shape);
}

Value rule(const Gather& op, Inputs in) {
    need_inputs(in, 2, 2);
    if (is_float(in[1]->type) || in[1]->type == ElementType::Bool)
        throw InputError("the indices are {}; they must be integers", type_name(in[1]->type));
    Shape shape = in[0]->shape;
    need_axis(op.axis, shape);
    shape.insert(shape.erase(shape.begin() + op.axis), in[1]->shape.begin(), in[1]->shape.end());
    return result(in[0]->type, shape);
}

Value rule(const Cast& op, Inputs in) {
    need_inputs(in, 1, 1);
    return result(op.type, in[0]->shape);
}

Value rule(const Where&, Inputs in) {
    need_inputs(in, 3, 3);
    if (in[0]->type != ElementType::Bool)
        throw InputError("the condition is {}; it must be bool", type_name(in[0]->type));
    return result(common_type(in.subspan(1)),
                  broadcast(in[0]->shape, broadcast(in[1]->shape, in[2]->shape)));
}

Value rule(const Scatter& op, Inputs in) {
    need_inputs(in, 3, 3);
    need_shape("the updates", *in[2], rule(Gather{op.axis}, in.first(2)).shape);
    return result(common_type(std::array{in[0], in[2]}), in[0]->shape);
}

Value rule(const ArgSort& op, Inputs in) {
    need_inputs(in, 1, 1);
    Shape shape = in[0]->shape;
    need_axis(op.axis, shape);
    need_range("the number of elements to choose", op.count, 0, shape[op.axis]);
    shape[op.axis] = op.count;
    return result(ElementType::Int64, shape);
}

Value rule(const Cumulative& op, Inputs in) {
    need_inputs(in, 1, 1);
    need_type(in[0]->type != ElementType::Bool, *in[0]);
    need_axis(op.axis, in[0]->shape);
    return result(in[0]->type, in[0]->shape);
}

Value rule(const GridSample&, Inputs in) {
    need_inputs(in, 2, 2);
    need_type(is_float(common_type(in)), *in[0]);
    const Shape& x = in[0]->shape;
    Shape shape = in[1]->shape;
    need_range("the number of spatial axes", std::ssize(x) - 2, 1, 3);
    if (shape.size() != x.size() || shape[0] != x[0] || shape.back() != std::ssize(x) - 2)
        throw InputError("a grid of shape {} does not fit an input of shape {}", to_string(shape),
                         to_string(x));
    shape.pop_back();
    shape.insert(shape.begin() + 1, x[1]);
    return result(in[0]->type, shape);
}

Value rule(const RoiAlign& op, Inputs in) {
    need_inputs(in, 3, 3);
    need_type(is_float(common_type(in.first(2))), *in[0]);
    need_type(!is_float(in[2]->type), *in[2]);
    need_rank("the input", in[0]->shape, 4);
    need_rank("the list of images", in[2]->shape, 1);
    need_shape("the regions", *in[1], {in[2]->shape[0], 4});
    need_range("the number of samples", op.samples, 0);
    for (const int64_t bins : op.bins)
        need_range("the size of the output", bins, 1);
    return result(in[0]->type, {in[2]->shape[0], in[0]->shape[1], op.bins[0], op.bins[1]});
}

Value rule(const SuppressBoxes& op, Inputs in) {
    need_inputs(in, 4, 5);
    for (size_t i = 0; i < in.size(); ++i) {
        need_type(is_float(in[i]->type) == (i != 2), *in[i]);
        if (i >= 2)
            need_range("the number of elements in a limit", element_count(in[i]->shape), 1, 1);
    }
    const Shape& scores = in[1]->shape;
    need_rank("the tensor of scores", scores, 3);
    need_shape("the boxes", *in[0], {scores[0], scores[2], 4});
    need_range("the number of boxes for a class", op.most_per_class, 0, scores[2]);
    return result(ElementType::Int64, {scores[0] * scores[1] * op.most_per_class, 3});
}

} // namespace

Shape broadcast(const Shape& a, const Shape& b) {
    Shape shape(std::max(a.size(), b.size()), 1);
    std::copy(a.rbegin(), a.rend(), shape.rbegin());
    auto size = shape.rbegin();
    for (auto other = b.rbegin(); other != b.rend(); ++other, ++size) {
        if (*size == 1)
            *size = *other;
        else if (*other != 1 && *other != *size)
            throw InputError("shapes {} and {} do not broadcast", to_string(a), to_string(b));
    }
    return shape;
}

Value infer(const Operation& op, std::span<const Value* const> inputs) {
    for (const Value* input : inputs)
        check_shape(input->shape);
    Value value = std::visit([&](const auto& operation) { return rule(operation, inputs); }, op);
    check_shape(value.shape);
    return value;
}

Value infer(const Node& node, std::span<const Value* const> inputs) {
    Value value = infer(node.op, inputs);
    return node.activation ? rule(*node.activation, std::array{&std::as_const(value)}) : value;
}

} // namespace ane::graph
