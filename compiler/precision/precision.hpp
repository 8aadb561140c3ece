// SPDX-License-Identifier: MIT
// Rewrites that keep values within fp16's range. `ranges` is from measure_ranges() on the same
// graph, and is empty without calibration.
#pragma once

#include "compiler/rewrite/rewriter.hpp"

namespace ane::precision {

/// A softmax of nothing but -inf is NaN, which exporters then replace by zeros. On the engine it is
/// uniform, so this finds such rows by their maximum. It must see the masks before they saturate.
void zero_hidden_rows(graph::Graph& graph, const rewrite::NodeFilter& on_engine);

enum class Masks { Constant, Computed };

/// Takes its largest element off each row of a mask such as -10000 that is added before a softmax.
/// That changes no share, and a row that is hidden whole keeps the digits of its scores. Constant
/// masks must not have saturated yet, and computed ones must have.
void lift_hidden_rows(graph::Graph& graph, const rewrite::NodeFilter& on_engine, Masks masks);

/// Makes -inf of the hugely negative constants that serve only to mask a softmax. Like them, it
/// swallows any score, and unlike -65504 it cannot overflow.
void saturate_masks(graph::Graph& graph, const rewrite::NodeFilter& on_engine);

/// Keeps values that calibration found too large at a power of two below their size, from the layer
/// that makes them to one that shrinks them, such as a norm.
void shrink_large_values(graph::Graph& graph, const rewrite::NodeFilter& on_engine,
                         std::span<const float> ranges);

/// Brings the input of each norm to where its squares fit fp16: if calibration found the need, or
/// without calibration if `always`. Also keeps the effect of an epsilon that rounds to zero.
void protect_squares(graph::Graph& graph, const rewrite::NodeFilter& on_engine,
                     std::span<const float> ranges, bool always);

/// Makes SiLU and GELU a product of the input and a gate, unless one table is good enough.
void split_gates(graph::Graph& graph, const rewrite::NodeFilter& on_engine,
                 std::span<const float> ranges);

/// Scales the weights of a legal graph by powers of two, so that sums neither vanish nor overflow.
void scale_sums(graph::Graph& graph, const rewrite::NodeFilter& on_engine,
                std::span<const float> ranges);

} // namespace ane::precision
