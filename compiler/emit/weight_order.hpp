// SPDX-License-Identifier: MIT
// The order in which a core takes the weights of a run of channels.
#pragma once

#include "compiler/target/cores.hpp"

namespace ane::emit {

/// The weights of `run` over their channels' divisors, slot by slot, with `width` values for each
/// slot. Padding and the taps that a stride adds are zero.
std::vector<float> in_stream_order(const target::Convolution& conv, target::ChannelRun run,
                                   int64_t width);

} // namespace ane::emit
