// SPDX-License-Identifier: MIT
// Packs plain fp16 weights, which are most of most programs, for all cores in one sweep.
#pragma once

#include "compiler/target/cores.hpp"

namespace ane::emit {

/// Where in a stream the weights of a run belong.
struct RunPlace {
    target::ChannelRun run;
    std::byte* first = nullptr;
};

/// Whether a run is just its weights as fp16, tap by tap and then channel by channel.
bool has_dense_weights(const target::Convolution& conv);

/// For such a convolution, and runs that together are one range of its channels.
void pack_dense_weights(const target::Convolution& conv, std::vector<RunPlace> places);

} // namespace ane::emit
