// SPDX-License-Identifier: MIT
// Operators that make constants, or pass values on.
#include "compiler/onnx/operators/operators.hpp"

#include <algorithm>
#include <cmath>

namespace ane::importer::operators {
namespace {

ValueId filled(Conversion& node, Tensor element, const Shape& shape) {
    return node.add(graph::Expand{shape}, {node.reshape(node.constant(std::move(element)), {})});
}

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
        return node.constant(node.decode(*tensor));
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
    return filled(node, value ? node.decode(*value) : Tensor::zeros(ElementType::Float32, {}),
                  node.integer_input(0, "shape"));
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
    return node.integers({end - start}, {shape.begin() + start, shape.begin() + end});
}

ValueId size_of(Conversion& node) {
    return node.integers({}, {element_count(node.shape(node.input(0)))});
}

ValueId identity(Conversion& node) {
    return node.input(0);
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
        node.set_output(1, filled(node, Tensor::of_floats({}, {1}).cast(type), node.shape(x)));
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

ValueId conditional(Conversion& node) {
    using Branch = std::shared_ptr<GraphDescription>;
    const Branch& if_true = node.required<Branch>("then_branch");
    const Branch& if_false = node.required<Branch>("else_branch");
    const bool condition = is_nonzero(scalar_input(node, 0, "condition"));
    const std::vector<ValueId> results = node.scope.import_branch(condition ? *if_true : *if_false);
    if (results.size() != node.output_count())
        throw InputError("it has {} outputs, but its branch has {}", node.output_count(),
                         results.size());
    for (size_t index = 1; index < results.size(); ++index)
        node.set_output(index, results[index]);
    return results[0];
}

} // namespace ane::importer::operators
