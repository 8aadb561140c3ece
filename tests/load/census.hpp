// SPDX-License-Identifier: MIT
// What the process holds, to compare before and after.
#pragma once

#include <cstdint>

namespace load {

struct Census {
    int64_t blocks = 0;   ///< On the heap.
    int64_t mappings = 0; ///< Of the mock's buffers.
    int64_t descriptors = 0;
    int64_t threads = 0;
};

Census take_census();
/// Throws std::runtime_error, naming what there is more of than `before`.
void require_no_leak(const Census& before);

} // namespace load
