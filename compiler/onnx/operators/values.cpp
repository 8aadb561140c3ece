// SPDX-License-Identifier: MIT
// Operators that make constants, or pass values on.
#include "compiler/onnx/operators/operators.hpp"

#include <algorithm>
#include <cmath>

namespace ane::importer::operators {
namespace {

const Tensor& scalar_input(Conversion& node, size_t index, std::string_view role) {
    const Tensor& tensor = node.constant_input(index, role);
    check_length(role, element_count(tensor.shape), 1);
    return tensor;
}

bool is_nonzero(const Tensor& scalar) {
    return scalar.cast(ElementType::Bool).integers[0] != 0;
}

/// These attributes govern only the 8-bit float types, which are refused.
void skip_float8_attributes(Conversion& node) {
    node.irrelevant("saturate", 19);
    node.irrelevant("round_mode", 24);
}

long double as_number(const Tensor& scalar) {
    if (is_float(scalar.type))
        return scalar.floats[0];
    return static_cast<long double>(scalar.integers[0]);
}

} // namespace

ValueId constant(Conversion& node) {
    if (const auto* tensor = node.find<StoredTensor>("value"))
        return node.scope.decode(*tensor);
    if (const auto* number = node.find<float>("value_float", 12))
        return node.constant(Tensor::of_floats({}, {*number}));
    if (const auto* numbers = node.find<std::vector<float>>("value_floats", 12))
        return node.constant(Tensor::of_floats({std::ssize(*numbers)}, *numbers));
    if (const auto* number = node.find<int64_t>("value_int", 12))
        return node.integers({}, {*number});
    if (const auto* numbers = node.find<Integers>("value_ints", 12))
        return node.integers({std::ssize(*numbers)}, *numbers);
    node.unsupported("this kind of value");
}

ValueId constant_of_shape(Conversion& node) {
    const auto* value = node.find<StoredTensor>("value");
    const ValueId element =
        value ? node.scope.decode(*value) : node.constant(Tensor::zeros(ElementType::Float32, {}));
    return expand_as_asked(node, node.reshape(element, {}), 0);
}

ValueId range(Conversion& node) {
    const Tensor& start = scalar_input(node, 0, "start");
    const Tensor& limit = scalar_input(node, 1, "limit");
    const Tensor& delta = scalar_input(node, 2, "delta");
    // Every float type computes in float.
    node.irrelevant("stash_type", 27);
    long double steps = (as_number(limit) - as_number(start)) / as_number(delta);
    // In float, 0 to 1 by 0.1 is exactly 10 steps.
    if (is_float(start.type))
        steps = static_cast<float>(steps);
    if (!std::isfinite(steps) || steps > graph::max_elements)
        throw InputError("the range has no end, or too many elements");
    const auto count = static_cast<int64_t>(std::ceil(std::max(steps, 0.0L)));
    const ValueId index = node.cast(node.integers({count}, sequence(0, count)), start.type);
    const ValueId distance = node.apply(Binary::Kind::Mul, index, node.reshape(node.input(2), {}));
    return node.apply(Binary::Kind::Add, distance, node.reshape(node.input(0), {}));
}

ValueId shape_of(Conversion& node) {
    const Shape shape = node.shape(node.input(0));
    const int64_t rank = std::ssize(shape);
    const auto position = [&](std::string_view name, int64_t otherwise) {
        const auto given = node.get<int64_t>(name, otherwise, 15);
        return std::clamp<int64_t>(given < 0 ? given + rank : given, 0, rank);
    };
    const int64_t start = position("start", 0);
    const int64_t end = std::max(start, position("end", rank));
    const auto sizes = [&](int64_t from, int64_t to) {
        return node.integers({to - from}, {shape.begin() + from, shape.begin() + to});
    };
    const auto length = node.length(node.input(0));
    if (!length || length->axis < start || length->axis >= end)
        return sizes(start, end);
    return node.concat({sizes(start, length->axis), length->count, sizes(length->axis + 1, end)},
                       0);
}

ValueId size_of(Conversion& node) {
    return node.integers({}, {element_count(node.shape(node.input(0)))});
}

ValueId identity(Conversion& node) {
    return node.any_input(0);
}

ValueId dropout(Conversion& node) {
    const ValueId x = node.input(0);
    if (node.opset < 12) {
        // Runtimes take these versions as inference, whatever is_test says.
        node.irrelevant("ratio");
        if (node.opset < 7)
            node.irrelevant("is_test");
    } else {
        node.irrelevant("seed");
        const bool has_ratio = node.has_input(1);
        if (has_ratio)
            node.input(1);
        const bool trains = node.has_input(2) && is_nonzero(scalar_input(node, 2, "training_mode"));
        if (trains && (!has_ratio || is_nonzero(scalar_input(node, 1, "ratio"))))
            node.unsupported("dropping at random");
    }
    if (node.wants_output(1)) {
        const ElementType type = node.opset < 10 ? node.type(x) : ElementType::Bool;
        node.set_output(1, node.expand(node.cast(node.integer(1), type), node.shape(x)));
    }
    return x;
}

ValueId cast(Conversion& node) {
    skip_float8_attributes(node);
    return node.cast(node.input(0), element_type(node.required<int64_t>("to")));
}

ValueId cast_like(Conversion& node) {
    skip_float8_attributes(node);
    // Which float type a value has is not tracked, so take the one that rounds nothing.
    const ValueId like = node.input(1);
    return node.cast(node.input(0), node.is_float(like) ? ElementType::Float32 : node.type(like));
}

ValueId diagonals(Conversion& node, int64_t rows, int64_t columns) {
    const ValueId row = node.iota(rows, 0, 2);
    return node.apply(Binary::Kind::Sub, node.iota(columns), row);
}

ValueId eye_like(Conversion& node) {
    const Shape shape = node.shape(node.input(0), 2, "input");
    const auto* type = node.find<int64_t>("dtype");
    const ValueId diagonal = diagonals(node, shape[0], shape[1]);
    return node.cast(
        node.apply(Binary::Kind::Equal, diagonal, node.integer(node.get<int64_t>("k", 0))),
        type ? element_type(*type) : node.type(node.input(0)));
}

/// Only tensors and sequences get this far, and those are always there.
ValueId optional_has_element(Conversion& node) {
    if (node.has_input(0))
        node.any_input(0);
    return node.cast(node.integer(node.has_input(0) ? 1 : 0), ElementType::Bool);
}

} // namespace ane::importer::operators
