// SPDX-License-Identifier: MIT
// Matrix products. The bias stays a separate Add, for fusion to fold.
#include "compiler/onnx/operators/operators.hpp"

namespace ane::importer::operators {

ValueId multiply(Conversion& node, ValueId a, ValueId b) {
    const bool a_is_vector = node.rank(a) == 1;
    const bool b_is_vector = node.rank(b) == 1;
    if (a_is_vector)
        a = node.reshape(a, {1, node.shape(a)[0]});
    if (b_is_vector)
        b = node.reshape(b, {node.shape(b)[0], 1});
    const ValueId result = node.add(graph::MatMul{}, {a, b});
    Integers added;
    if (a_is_vector)
        added.push_back(node.rank(result) - 2);
    if (b_is_vector)
        added.push_back(node.rank(result) - 1);
    return drop_axes(node, result, added);
}

ValueId matmul(Conversion& node) {
    return multiply(node, node.input(0), node.input(1));
}

ValueId gemm(Conversion& node) {
    ValueId a = node.input(0);
    ValueId b = node.input(1);
    if (node.rank(b) != 2 || (node.rank(a) != 2 && node.opset < 29))
        throw InputError("A and B must be matrices, but have shapes {} and {}",
                         graph::to_string(node.shape(a)), graph::to_string(node.shape(b)));
    // Unlike other flags, these may be any number.
    if (node.get<int64_t>("transA", 0) != 0 && node.rank(a) > 1)
        a = node.swap_axes(a, node.rank(a) - 2, node.rank(a) - 1);
    if (node.get<int64_t>("transB", 0) != 0)
        b = node.swap_axes(b, 0, 1);
    const auto alpha = node.get<float>("alpha", 1);
    const auto beta = node.get<float>("beta", 1);
    const ValueId result = node.known(b)   ? multiply(node, a, node.scale(b, alpha))
                           : node.known(a) ? multiply(node, node.scale(a, alpha), b)
                                           : node.scale(multiply(node, a, b), alpha);
    // Broadcasting a C that has the result's shape changes nothing.
    if (node.opset < 7)
        node.irrelevant("broadcast");
    if (!node.has_input(2))
        return result;
    const ValueId c = node.input(2);
    if (beta == 0)
        return result;
    check_broadcasts_to(node.shape(c), node.shape(result));
    return node.apply(Binary::Kind::Add, result, node.scale(c, beta));
}

ValueId grouped_matmul(Conversion& node) {
    const Shape tokens = node.shape(node.input(0), 2, "input");
    const Shape chosen = node.shape(node.input(2), 2, "group_indices");
    node.shape(node.input(1), 3, "weights");
    check_length("group_indices", chosen[0], tokens[0]);
    const ValueId weights =
        node.get<int64_t>("transB", 0) != 0 ? node.swap_axes(node.input(1), 1, 2) : node.input(1);
    const ValueId rows = node.reshape(node.input(0), {tokens[0], 1, 1, tokens[1]});
    const ValueId y =
        drop_axes(node, node.matmul(rows, node.gather(weights, 0, node.input(2))), {2});
    if (!node.has_input(3))
        return y;
    check_shape_is("bias", node.shape(node.input(3)), {node.shape(weights)[0], node.shape(y)[2]});
    return node.apply(Binary::Kind::Add, y, node.gather(node.input(3), 0, node.input(2)));
}

ValueId transform_axis(Conversion& node, ValueId x, int64_t axis, ValueId matrix) {
    const int64_t last = node.rank(x) - 1;
    return node.swap_axes(multiply(node, node.swap_axes(x, axis, last), matrix), axis, last);
}

} // namespace ane::importer::operators
