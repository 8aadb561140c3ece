// SPDX-License-Identifier: MIT
// What a task costs on an M1, judged from its descriptor alone. Times are modelled, not measured.
#pragma once

#include "compiler/target/task_stream.hpp"

namespace ane::target {

struct Cost {
    int64_t kernel_bytes = 0; ///< Moved by each of the three DMA engines.
    int64_t source_bytes = 0;
    int64_t result_bytes = 0;
    int64_t multiply_adds = 0; ///< As the MAC array performs them, padding taps included.
    int64_t l2_bytes = 0;      ///< The end of the highest L2 region that the task uses.
    double compute_seconds = 0;
    double dma_seconds = 0;
    double seconds = 0; ///< The whole task.

    int64_t dram_bytes() const { return kernel_bytes + source_bytes + result_bytes; }
};

Cost cost(const Descriptor& task);

/// The same roofline, for work that has no descriptor yet.
double modelled_seconds(double multiply_adds, double dram_bytes);

} // namespace ane::target
