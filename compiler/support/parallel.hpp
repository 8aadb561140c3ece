// SPDX-License-Identifier: MIT
#pragma once

#include <cstdint>
#include <functional>

namespace ane {

/// Runs `task(0)` to `task(count - 1)`. Callers divide work without regard to `threads`, so that
/// results do not depend on it.
void parallel_for(int64_t count, unsigned threads, const std::function<void(int64_t)>& task);

/// How many threads repay their start in a pass over so much memory.
unsigned threads_for(int64_t bytes);

} // namespace ane
