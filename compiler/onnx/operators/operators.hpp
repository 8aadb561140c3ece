// SPDX-License-Identifier: MIT
// The converters, by the file that holds them. Each returns its node's first output.
#pragma once

#include "compiler/onnx/conversion.hpp"

namespace ane::importer::operators {

// activations.cpp
ValueId unary(Conversion& node, Unary::Kind kind);
ValueId neg(Conversion& node);
ValueId clip(Conversion& node);
ValueId leaky_relu(Conversion& node);
ValueId prelu(Conversion& node);
ValueId elu(Conversion& node);
ValueId hard_sigmoid(Conversion& node);
ValueId hard_swish(Conversion& node);
ValueId swish(Conversion& node);
ValueId softplus(Conversion& node);
ValueId mish(Conversion& node);
ValueId gelu(Conversion& node);

// arithmetic.cpp
ValueId binary(Conversion& node, Binary::Kind kind);
ValueId mirrored(Conversion& node, Binary::Kind kind);
ValueId variadic(Conversion& node, Binary::Kind kind);
ValueId mean(Conversion& node);
ValueId pow(Conversion& node);
ValueId mod(Conversion& node);
ValueId logical_not(Conversion& node);
ValueId logical_xor(Conversion& node);
ValueId where(Conversion& node);

// convolution.cpp
ValueId conv(Conversion& node);

// indexing.cpp
ValueId concat(Conversion& node);
ValueId split(Conversion& node);
ValueId slice(Conversion& node);
ValueId gather(Conversion& node);
ValueId expand(Conversion& node);
ValueId tile(Conversion& node);
ValueId pad(Conversion& node);

// matrices.cpp
ValueId matmul(Conversion& node);
ValueId gemm(Conversion& node);

// normalization.cpp
ValueId batch_normalization(Conversion& node);
ValueId layer_normalization(Conversion& node);
ValueId lrn(Conversion& node);
ValueId softmax(Conversion& node);
ValueId log_softmax(Conversion& node);

// pooling.cpp
ValueId max_pool(Conversion& node);
ValueId average_pool(Conversion& node);
ValueId global_pool(Conversion& node, Reduce::Kind kind);

// reductions.cpp
ValueId reduce(Conversion& node, Reduce::Kind kind);
ValueId reduce_sum(Conversion& node);
ValueId reduce_l1(Conversion& node);
ValueId reduce_sum_square(Conversion& node);
ValueId reduce_l2(Conversion& node);
ValueId arg_extreme(Conversion& node, bool largest);

// reshaping.cpp
ValueId reshape(Conversion& node);
ValueId flatten(Conversion& node);
ValueId squeeze(Conversion& node);
ValueId unsqueeze(Conversion& node);
ValueId transpose(Conversion& node);
ValueId depth_to_space(Conversion& node);
ValueId space_to_depth(Conversion& node);

// resizing.cpp
ValueId upsample(Conversion& node);
ValueId resize(Conversion& node);

// values.cpp
ValueId constant(Conversion& node);
ValueId constant_of_shape(Conversion& node);
ValueId range(Conversion& node);
ValueId shape_of(Conversion& node);
ValueId size_of(Conversion& node);
ValueId identity(Conversion& node);
ValueId dropout(Conversion& node);
ValueId cast(Conversion& node);
ValueId cast_like(Conversion& node);
ValueId conditional(Conversion& node);

// Steps that several families share.

/// Appends axes of length 1, so that the first axis of `x` broadcasts against `axis` of `rank`.
ValueId align_at(Conversion& node, ValueId x, int64_t axis, int64_t rank);
/// Throws InputError unless `shape` broadcasts to `target` without enlarging it.
void check_broadcasts_to(const Shape& shape, const Shape& target);
/// Removes axes, which must have length 1.
ValueId drop_axes(Conversion& node, ValueId x, const Integers& axes);

} // namespace ane::importer::operators
