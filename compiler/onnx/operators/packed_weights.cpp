// SPDX-License-Identifier: MIT
// Products with weights that are packed several to a byte, and unpacked at compile time.
#include "compiler/onnx/operators/operators.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ane::importer::operators {

ValueId matmul_n_bits(Conversion& node) {
    using enum Binary::Kind;
    const auto depth = node.required<int64_t>("K");
    const auto columns = node.required<int64_t>("N");
    const auto block = node.required<int64_t>("block_size");
    const auto bits = node.get<int64_t>("bits", 4);
    check_bounds("K, N or block_size", {depth, columns, block}, 1);
    // It only permits a coarser product.
    node.irrelevant("accuracy_level");
    if ((bits != 2 && bits != 4 && bits != 8) || node.has_input(4) || node.flag("weight_prepacked"))
        node.unsupported("this packing");
    const int64_t blocks = ceil_div(depth, block);
    // Each row of `count` fields starts on a byte, and the low bits come first.
    const auto unpack = [&](size_t input, int64_t count) {
        const int64_t row_bytes = ceil_div(count * bits, 8);
        const Integers& bytes = node.constant_input(input, "weights").integers;
        check_length("the packed tensor", bytes.size(), element_count({columns, row_bytes}));
        Tensor fields = Tensor::zeros(ElementType::Float32, {columns, count});
        for (int64_t row = 0; row < columns; ++row)
            for (int64_t i = 0; i < count; ++i)
                fields.floats[row * count + i] = static_cast<float>(
                    (bytes[row * row_bytes + i * bits / 8] >> (i * bits % 8)) & ((1 << bits) - 1));
        return node.constant(std::move(fields));
    };
    const Shape per_block = {columns, blocks, 1};
    const ValueId scales = node.reshape(node.input(2), per_block);
    ValueId zero = node.number(static_cast<float>(1 << (bits - 1)), scales);
    if (const auto given = node.optional_input(3))
        zero = node.reshape(node.is_float(*given) ? *given : unpack(3, blocks), per_block);
    const ValueId steps = node.reshape(unpack(1, blocks * block), {columns, blocks, block});
    const ValueId rows = node.reshape(node.apply(Mul, node.apply(Sub, steps, zero), scales),
                                      {columns, blocks * block});
    const ValueId y =
        multiply(node, node.input(0), node.swap_axes(node.slice(rows, 1, 0, depth), 0, 1));
    return node.has_input(5) ? node.apply(Add, y, node.reshape(node.input(5), {columns})) : y;
}

} // namespace ane::importer::operators
