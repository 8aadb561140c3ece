// SPDX-License-Identifier: MIT
// Quantized tensors, which become floats: the engine computes in nothing else.
#include "compiler/onnx/operators/operators.hpp"
#include "compiler/support/arithmetic.hpp"

#include <algorithm>

namespace ane::importer::operators {
namespace {

using enum Binary::Kind;

ValueId as_float(Conversion& node, ValueId x) {
    return node.cast(x, ElementType::Float32);
}

/// A scale or a zero point as floats that broadcast against `shape`.
ValueId parameter(Conversion& node, size_t index, const Shape& shape, int64_t axis,
                  int64_t block = 0) {
    const ValueId given =
        as_float(node, node.has_input(index) ? node.input(index) : node.integer(0));
    if (element_count(node.shape(given)) == 1)
        return node.reshape(given, {});
    axis = resolve_axis(axis, std::ssize(shape));
    if (block == 0) {
        check_shape_is("scale or zero point", node.shape(given), {shape[axis]});
        return align_at(node, given, axis, std::ssize(shape));
    }
    check_bounds("block_size", {block}, 1);
    Shape blocks = shape;
    blocks[axis] = ceil_div(shape[axis], block);
    check_shape_is("scale or zero point", node.shape(given), blocks);
    Integers owners = sequence(0, shape[axis]);
    for (int64_t& owner : owners)
        owner /= block;
    return node.take(given, axis, owners);
}

struct Mapping {
    ValueId scale = 0;
    ValueId zero = 0;
};

/// Of QuantizeLinear and DequantizeLinear.
Mapping read_mapping(Conversion& node) {
    const Shape shape = node.shape(node.input(0));
    const auto axis = node.get<int64_t>("axis", 1, 13);
    const auto block = node.get<int64_t>("block_size", 0, 21);
    if (node.opset < 13 && element_count(node.shape(node.input(1))) != 1)
        throw InputError("its scale has shape {}; before opset 13 it must be one number",
                         graph::to_string(node.shape(node.input(1))));
    node.input(1);
    return {parameter(node, 1, shape, axis, block), parameter(node, 2, shape, axis, block)};
}

/// The least and the greatest integer of `bits` bits.
std::pair<float, float> range_of(ElementType type, int bits) {
    const auto count = static_cast<float>(int64_t{1} << bits);
    return is_signed(type) ? std::pair(-count / 2, count / 2 - 1) : std::pair(0.0F, count - 1);
}

int bits_of(ElementType type) {
    if (is_float(type) || type == ElementType::Bool || element_bytes(type) > 4)
        throw InputError("a quantized tensor cannot be {}", type_name(type));
    return 8 * static_cast<int>(element_bytes(type));
}

NarrowType integers_named(TypeCode code) {
    if (const auto narrow = narrow_type(code); narrow && narrow->bits < 8)
        return *narrow;
    const ElementType type = code == 0 ? ElementType::Uint8 : element_type(code);
    return {bits_of(type), type};
}

NarrowType quantized_type(Conversion& node) {
    const auto code = node.get<int64_t>("output_dtype", 0, 21);
    const NarrowType named = integers_named(code);
    const auto zero = node.optional_input(2);
    if (!zero)
        return named;
    const ElementType type = node.type(*zero);
    if (code != 0 && named.widened != type)
        throw InputError("'output_dtype' contradicts its zero point, which is {}", type_name(type));
    const auto& narrow = node.notes.narrow_bits;
    return code != 0 ? named
                     : NarrowType{narrow.contains(*zero) ? narrow.at(*zero) : bits_of(type), type};
}

/// The float type that an attribute names, which is float32 if it is 0 or absent.
ElementType float_named(Conversion& node, std::string_view name, int64_t since) {
    const auto code = node.get<int64_t>(name, 0, since);
    const ElementType type = code == 0 ? ElementType::Float32 : element_type(code);
    if (!is_float(type))
        throw InputError("'{}' is {}; it must be a float type", name, type_name(type));
    return type;
}

/// Rounding the quotient to float16 can move it to the next step.
ValueId in_steps(Conversion& node, ValueId x, ValueId scale) {
    if (float_named(node, "precision", 23) != ElementType::Float16)
        return node.apply(Div, x, scale);
    const auto as_half = [&](ValueId y) {
        return node.add(graph::Cast{ElementType::Float32},
                        {node.add(graph::Cast{ElementType::Float16}, {y})});
    };
    const ValueId dividend = as_half(x);
    return as_half(node.apply(Div, dividend, as_half(scale)));
}

ValueId rounded(Conversion& node, ValueId steps, ValueId zero, ElementType type, int bits) {
    node.keep_exact();
    const auto [least, most] = range_of(type, bits);
    const ValueId shifted = node.apply(Add, node.apply(Unary::Kind::Round, steps), zero);
    return node.cast(node.apply(Unary::Kind::Clip, shifted, least, most), type);
}

ValueId less_zero_point(Conversion& node, ValueId x, ValueId zero) {
    bits_of(node.type(x));
    return node.known_number(zero) == 0 ? as_float(node, x)
                                        : node.apply(Sub, as_float(node, x), zero);
}

bool equals(const Tensor* given, const Tensor& noted) {
    return given && given->shape == noted.shape && given->floats == noted.floats;
}

/// What quantizing and then dequantizing does to `source`, apart from rounding it.
ValueId clipped(Conversion& node, ValueId source, const Mapping& mapping, ElementType type) {
    const auto [least, most] = range_of(type, bits_of(type));
    const auto bound = [&](float steps) {
        return node.apply(Mul, node.apply(Sub, node.number(steps, source), mapping.zero),
                          mapping.scale);
    };
    const std::array ends = {bound(least), bound(most)};
    const ValueId low = node.apply(Min, ends[0], ends[1]);
    const ValueId high = node.apply(Max, ends[0], ends[1]);
    const std::pair numbers = {node.known_number(low), node.known_number(high)};
    if (numbers.first && numbers.second)
        return node.apply(Unary::Kind::Clip, source, *numbers.first, *numbers.second);
    return node.apply(Min, node.apply(Max, source, low), high);
}

/// A list is one for each row of the left matrix or each column of the right one.
ValueId matrix_parameter(Conversion& node, size_t index, bool left) {
    const ValueId given = node.has_input(index) ? node.input(index) : node.integer(0);
    if (element_count(node.shape(given)) == 1)
        return node.reshape(given, {});
    return left && node.rank(given) == 1 ? node.insert_axis(given, 1) : given;
}

ValueId integer_product(Conversion& node, std::array<size_t, 2> inputs,
                        std::array<size_t, 2> zeros) {
    node.keep_exact();
    std::array<ValueId, 2> sides = {};
    for (size_t i = 0; i < 2; ++i) {
        const ValueId zero =
            node.cast(matrix_parameter(node, zeros[i], i == 0), ElementType::Int32);
        check_broadcasts_to(node.shape(zero), node.shape(node.input(inputs[i])));
        bits_of(node.type(node.input(inputs[i])));
        sides[i] = node.apply(Sub, node.cast(node.input(inputs[i]), ElementType::Int32), zero);
    }
    return multiply(node, sides[0], sides[1]);
}

ValueId integer_convolution(Conversion& node, std::array<size_t, 2> inputs,
                            std::array<size_t, 2> zeros, std::optional<ValueId> bias) {
    node.keep_exact();
    std::array<ValueId, 2> sides = {};
    for (size_t i = 0; i < 2; ++i) {
        const ValueId x = node.input(inputs[i]);
        sides[i] =
            less_zero_point(node, x, parameter(node, zeros[i], node.shape(x), i == 0 ? 1 : 0));
    }
    return conv_of(node, sides[0], sides[1], bias);
}

/// With the output's scale and zero point in inputs 6 and 7.
ValueId requantized(Conversion& node, ValueId sums, ValueId scale) {
    const ValueId gain = node.apply(Div, scale, node.reshape(node.input(6), {}));
    const ElementType type = node.type(node.input(7));
    const ValueId zero = node.reshape(as_float(node, node.input(7)), {});
    return rounded(node, node.apply(Mul, as_float(node, sums), gain), zero, type, bits_of(type));
}

} // namespace

ValueId quantize(Conversion& node) {
    // It concerns only the 8-bit float types.
    node.irrelevant("saturate", 19);
    node.keep_exact();
    const Mapping mapping = read_mapping(node);
    const NarrowType target = quantized_type(node);
    const ValueId x = as_float(node, node.input(0));
    const ValueId y =
        rounded(node, in_steps(node, x, mapping.scale), mapping.zero, target.widened, target.bits);
    if (target.bits >= 8 && node.is_float(node.input(0)) && !node.known(x) &&
        node.known(mapping.scale) && node.known(mapping.zero))
        node.notes.quantizations[y] = {x, *node.known(mapping.scale), *node.known(mapping.zero)};
    return y;
}

ValueId dequantize(Conversion& node) {
    float_named(node, "output_dtype", 23);
    const ValueId x = node.input(0);
    const Mapping mapping = read_mapping(node);
    if (const auto found = node.notes.quantizations.find(x);
        found != node.notes.quantizations.end()) {
        const auto& [source, scale, zero] = found->second;
        if (equals(node.known(mapping.scale), scale) && equals(node.known(mapping.zero), zero))
            return clipped(node, source, mapping, node.type(x));
    }
    return node.apply(Mul, less_zero_point(node, x, mapping.zero), mapping.scale);
}

ValueId dynamic_quantize(Conversion& node) {
    node.keep_exact();
    const ValueId x = node.input(0);
    const ValueId zero = node.number(0, x);
    const auto extreme = [&](Reduce::Kind kind, Binary::Kind with_zero) {
        return node.apply(with_zero,
                          node.reshape(node.reduce(kind, x, sequence(0, node.rank(x))), {}), zero);
    };
    const ValueId least = extreme(Reduce::Kind::Min, Min);
    const ValueId span = node.apply(Sub, extreme(Reduce::Kind::Max, Max), least);
    const ValueId step = node.apply(Div, span, node.number(255, x));
    const ValueId scale = node.where(node.apply(Equal, span, zero), node.number(1, x), step);
    const ValueId point =
        rounded(node, node.scale(node.apply(Div, least, scale), -1), zero, ElementType::Uint8, 8);
    node.set_output(1, scale);
    node.set_output(2, point);
    const ValueId steps = node.apply(Div, x, scale);
    return rounded(node, steps, as_float(node, point), ElementType::Uint8, 8);
}

ValueId matmul_integer(Conversion& node) {
    return integer_product(node, {0, 1}, {2, 3});
}

ValueId conv_integer(Conversion& node) {
    return node.cast(integer_convolution(node, {0, 1}, {2, 3}, std::nullopt), ElementType::Int32);
}

ValueId qlinear_matmul(Conversion& node) {
    const ValueId sums = integer_product(node, {0, 3}, {2, 5});
    const ValueId left = matrix_parameter(node, 1, true);
    return requantized(node, sums, node.apply(Mul, left, matrix_parameter(node, 4, false)));
}

ValueId qlinear_conv(Conversion& node) {
    const auto bias =
        node.has_input(8) ? std::optional(as_float(node, node.input(8))) : std::nullopt;
    const ValueId sums = integer_convolution(node, {0, 3}, {2, 5}, bias);
    const ValueId scale = node.reshape(node.input(1), {});
    node.input(4);
    return requantized(node, sums, node.apply(Mul, scale, parameter(node, 4, node.shape(sums), 1)));
}

} // namespace ane::importer::operators
