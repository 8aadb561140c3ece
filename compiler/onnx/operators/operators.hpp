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
ValueId celu(Conversion& node);
ValueId selu(Conversion& node);
ValueId thresholded_relu(Conversion& node);
ValueId shrink(Conversion& node);
ValueId hard_sigmoid(Conversion& node);
ValueId swish(Conversion& node);
ValueId quick_gelu(Conversion& node);
ValueId gelu(Conversion& node);
ValueId swiglu(Conversion& node);
ValueId geglu(Conversion& node);
ValueId log1p(Conversion& node);
ValueId expm1(Conversion& node);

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
ValueId bitwise_not(Conversion& node);
ValueId bit_shift(Conversion& node);
ValueId is_nan(Conversion& node);
ValueId is_inf(Conversion& node);

// attention.cpp
ValueId attention(Conversion& node);
ValueId rotary_embedding(Conversion& node);

// control_flow.cpp
ValueId conditional(Conversion& node);
ValueId loop(Conversion& node);
ValueId scan(Conversion& node);

// convolution.cpp
ValueId conv(Conversion& node);
ValueId causal_conv(Conversion& node);

// einsum.cpp
ValueId einsum(Conversion& node);

// fused.cpp
ValueId bias_gelu(Conversion& node, Unary::Kind kind);
ValueId fused_matmul(Conversion& node);
ValueId fused_conv(Conversion& node);
ValueId fused_gemm(Conversion& node);
ValueId skip_normalization(Conversion& node, bool centres);
ValueId embed_normalization(Conversion& node);

// fused_attention.cpp
ValueId fused_attention(Conversion& node);
ValueId multi_head_attention(Conversion& node);
ValueId group_query_attention(Conversion& node);
ValueId fused_rotary_embedding(Conversion& node);

// indexing.cpp
ValueId concat(Conversion& node);
ValueId split(Conversion& node);
ValueId gather(Conversion& node);
ValueId expand(Conversion& node);
ValueId tile(Conversion& node);
ValueId pad(Conversion& node);
ValueId center_crop_pad(Conversion& node);
ValueId trilu(Conversion& node);

// linear_attention.cpp
ValueId linear_attention(Conversion& node);

// matrices.cpp
ValueId matmul(Conversion& node);
ValueId gemm(Conversion& node);
ValueId grouped_matmul(Conversion& node);

// normalization.cpp
ValueId batch_normalization(Conversion& node);
ValueId layer_normalization(Conversion& node);
ValueId rms_normalization(Conversion& node, bool shows_deviation);
ValueId instance_normalization(Conversion& node);
ValueId group_normalization(Conversion& node);
ValueId mean_variance_normalization(Conversion& node);
ValueId lp_normalization(Conversion& node);
ValueId lrn(Conversion& node);

// packed_weights.cpp
ValueId matmul_n_bits(Conversion& node);

// pooling.cpp
ValueId max_pool(Conversion& node);
ValueId average_pool(Conversion& node);
ValueId global_pool(Conversion& node, Reduce::Kind kind);
ValueId lp_pool(Conversion& node);
ValueId global_lp_pool(Conversion& node);
ValueId max_unpool(Conversion& node);

// quantization.cpp
ValueId quantize(Conversion& node);
ValueId dequantize(Conversion& node);
ValueId dynamic_quantize(Conversion& node);
ValueId matmul_integer(Conversion& node);
ValueId conv_integer(Conversion& node);
ValueId qlinear_matmul(Conversion& node);
ValueId qlinear_conv(Conversion& node);

// recurrent.cpp
ValueId rnn(Conversion& node);
ValueId gru(Conversion& node);
ValueId lstm(Conversion& node);

// reductions.cpp
ValueId reduce(Conversion& node, Reduce::Kind kind);
ValueId reduce_sum(Conversion& node);
ValueId reduce_l1(Conversion& node);
ValueId reduce_sum_square(Conversion& node);
ValueId reduce_l2(Conversion& node);
ValueId arg_extreme(Conversion& node, bool largest);
ValueId reduce_log_sum(Conversion& node);
ValueId reduce_log_sum_exp(Conversion& node);
ValueId cumulative(Conversion& node, graph::Cumulative::Kind kind);
ValueId log_cumulative_sum_exp(Conversion& node);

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

// sampling.cpp
ValueId grid_sample(Conversion& node);
ValueId affine_grid(Conversion& node);
ValueId roi_align(Conversion& node);
ValueId deform_conv(Conversion& node);

// scattering.cpp
ValueId gather_elements(Conversion& node);
ValueId gather_nd(Conversion& node);
ValueId scatter_elements(Conversion& node);
ValueId scatter_nd(Conversion& node);
ValueId reverse_sequence(Conversion& node);
ValueId tensor_scatter(Conversion& node);

// selection.cpp
ValueId top_k(Conversion& node);
ValueId non_zero(Conversion& node);
ValueId compress(Conversion& node);
ValueId non_max_suppression(Conversion& node);
ValueId one_hot(Conversion& node);

// sequences.cpp
ValueId sequence_empty(Conversion& node);
ValueId sequence_construct(Conversion& node);
ValueId sequence_at(Conversion& node);
ValueId sequence_insert(Conversion& node);
ValueId sequence_erase(Conversion& node);
ValueId sequence_length(Conversion& node);
ValueId split_to_sequence(Conversion& node);
ValueId concat_from_sequence(Conversion& node);

// signals.cpp
ValueId dft(Conversion& node);
ValueId stft(Conversion& node);
ValueId hann_window(Conversion& node);
ValueId hamming_window(Conversion& node);
ValueId blackman_window(Conversion& node);
ValueId mel_weight_matrix(Conversion& node);

// slicing.cpp
ValueId slice(Conversion& node);

// softmax.cpp
ValueId softmax(Conversion& node);
ValueId log_softmax(Conversion& node);
ValueId hardmax(Conversion& node);
ValueId negative_log_likelihood(Conversion& node);
ValueId softmax_cross_entropy(Conversion& node);

// transposed_convolution.cpp
ValueId conv_transpose(Conversion& node);
ValueId col2im(Conversion& node);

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
ValueId eye_like(Conversion& node);
ValueId optional_has_element(Conversion& node);

// Steps that several families share.

/// Appends axes of length 1, so that the first axis of `x` broadcasts against `axis` of `rank`.
ValueId align_at(Conversion& node, ValueId x, int64_t axis, int64_t rank);
/// Throws InputError unless `shape` broadcasts to `target` without enlarging it.
void check_broadcasts_to(const Shape& shape, const Shape& target);
void check_shape_is(std::string_view role, const Shape& shape, const Shape& expected);
/// Broadcasts `x` against the shape in an input, which may have a run-time length in it.
ValueId expand_as_asked(Conversion& node, ValueId x, size_t index);
/// Removes axes, which must have length 1.
ValueId drop_axes(Conversion& node, ValueId x, const Integers& axes);
/// Throws InputError unless a recurrence of this many steps can be unrolled.
void check_steps(std::string_view name, int64_t steps);
/// Joins tensors of one shape along a new axis, which may be negative.
ValueId stack(Conversion& node, std::vector<ValueId> parts, int64_t axis);
std::vector<ValueId> split_into(Conversion& node, ValueId x, int64_t axis, const Integers& sizes);
/// NumPy's take_along_axis.
ValueId take_along(Conversion& node, ValueId x, int64_t axis, ValueId indices);
/// Writes update[B,P,S,F] into cache[B,P,T,F] at the rows positions[B or 1,S], on the engine.
ValueId write_rows(Conversion& node, ValueId cache, ValueId update, ValueId positions);
/// A matrix whose elements are their column less their row.
ValueId diagonals(Conversion& node, int64_t rows, int64_t columns);

/// NumPy's matmul: a vector is a matrix with an added axis, which the result does not keep.
ValueId multiply(Conversion& node, ValueId a, ValueId b);
/// Multiplies each vector along `axis` by `matrix`.
ValueId transform_axis(Conversion& node, ValueId x, int64_t axis, ValueId matrix);
/// A convolution with the node's attributes.
ValueId conv_of(Conversion& node, ValueId x, ValueId weights, std::optional<ValueId> bias);

/// log(1 + x) to float's precision, for the host.
ValueId log_of_one_plus(Conversion& node, ValueId x);
/// log(sum(exp(x))) of values that are at most 0.
ValueId log_sum_exp(Conversion& node, ValueId x, const Integers& axes);

struct Normalized {
    ValueId value = 0;
    ValueId mean = 0;
    ValueId deviation = 0;
};
Normalized normalize(Conversion& node, ValueId x, const Integers& axes, float epsilon,
                     bool centres);
ValueId affine(Conversion& node, ValueId x, ValueId gain, std::optional<ValueId> bias);

struct Parameters {
    std::span<const float> alphas;
    std::span<const float> betas;
};
/// The function of an operator's name. It takes those of the parameters that it needs.
ValueId activation_named(Conversion& node, std::string_view name, ValueId x, Parameters& given);

} // namespace ane::importer::operators
