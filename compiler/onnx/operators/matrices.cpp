// SPDX-License-Identifier: MIT
// Matrix products. The bias stays a separate Add, for fusion to fold.
#include "compiler/onnx/operators/operators.hpp"

namespace ane::importer::operators {
namespace {

/// NumPy's matmul: a vector is a matrix with an added axis, which the result does not keep.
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

} // namespace

ValueId matmul(Conversion& node) {
    return multiply(node, node.input(0), node.input(1));
}

ValueId gemm(Conversion& node) {
    ValueId a = node.input(0);
    ValueId b = node.input(1);
    if (node.rank(b) != 2 || (node.rank(a) != 2 && node.opset < 29))
        throw InputError("A and B must be matrices, but have shapes {} and {}",
                         graph::to_string(node.shape(a)), graph::to_string(node.shape(b)));
    if (node.flag("transA") && node.rank(a) > 1)
        a = node.swap_axes(a, node.rank(a) - 2, node.rank(a) - 1);
    if (node.flag("transB"))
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

} // namespace ane::importer::operators
