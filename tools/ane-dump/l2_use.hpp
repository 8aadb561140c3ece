// SPDX-License-Identifier: MIT
// What lies in L2 and for how long, found by following the descriptors' reads and writes.
#pragma once

#include "tools/ane-dump/timeline.hpp"

namespace ane::cli {

/// Addresses are rounded outwards to this.
constexpr int64_t l2_block_bytes = 4096;

/// A range of L2, from the task that begins to fill it to the last that reads what its layer left.
struct Tenancy {
    size_t first_task = 0;
    size_t last_task = 0;
    int64_t begin = 0;
    int64_t end = 0;
    bool streamed = false; ///< A DMA buffer, not a tensor.
};

std::vector<Tenancy> l2_tenancies(const Timeline& timeline);

} // namespace ane::cli
