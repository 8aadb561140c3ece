// SPDX-License-Identifier: MIT
// Chooses the scale of each output channel of compressed weights.
#pragma once

#include "compiler/target/task.hpp"

namespace ane::schedule {

// The weights are finite. Those that are whole multiples of a step, few enough for the format, keep
// their values up to the rounding of the scale to fp16.

/// The gain keeps a typical channel's sum of whole numbers no larger than its true sum.
std::shared_ptr<const target::ChannelScales> int8_scales(const graph::Tensor& weights);

/// Makes the channels alike, so that one palette suits them all. Null if they already are.
std::shared_ptr<const target::ChannelScales> palette_scales(const graph::Tensor& weights);

} // namespace ane::schedule
