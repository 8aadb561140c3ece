// SPDX-License-Identifier: MIT
#pragma once

#include "compiler/target/task_stream.hpp"
#include "tests/kernel/soundness/random.hpp"

namespace soundness {

/// The chain with a few changes: to its transfers, to single fields, to its bursts or to raw bits.
/// It always differs from the original.
ane::target::TaskStream mutate(std::span<const ane::target::DecodedTask> original, Random& random);

} // namespace soundness
