// SPDX-License-Identifier: MIT
// The order in which a core takes the weights of a run of channels.
#pragma once

#include "compiler/target/cores.hpp"

#include <functional>

namespace ane::emit {

/// Gives `take` the weights of `run` over their channels' divisors, piece by piece: slot by slot,
/// with `width` values for each slot. Padding and the taps that a stride adds are zero.
void in_stream_order(const target::Convolution& conv, target::ChannelRun run, int64_t width,
                     const std::function<void(std::span<const float>)>& take);

} // namespace ane::emit
