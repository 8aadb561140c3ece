// SPDX-License-Identifier: MIT
// What a task costs on an M1, judged from its descriptor alone. Times are modelled, not measured.
#pragma once

#include "compiler/target/task_stream.hpp"

namespace ane::target {

struct Task;

// Documentation/timing.md says where each comes from.
extern const double cycles_per_second;
extern const double dram_bytes_per_second;
extern const double seconds_per_task;
/// With every lane of every core busy.
extern const double multiply_adds_per_second;

/// How long each unit is busy. They work side by side, so the slowest sets the pace.
struct Cycles {
    double mac = 0;
    double planar = 0;
    double l2 = 0;        ///< Reading the sources or writing the result, whichever takes longer.
    double conflicts = 0; ///< The part of `l2` that better strides would save.

    double longest() const;
};

struct Cost {
    int64_t kernel_bytes = 0; ///< Moved by each of the three DMA engines.
    int64_t source_bytes = 0;
    int64_t result_bytes = 0;
    int64_t multiply_adds = 0; ///< As the MAC array performs them, padding taps included.
    int64_t l2_bytes = 0;      ///< The end of the highest L2 region that the task uses.
    /// Two for each multiply-add by a stored weight; without weights, one for each element.
    int64_t operations = 0;
    double fill = 0; ///< The share of the lanes of all 16 cores that the shape keeps busy.
    Cycles cycles;
    double compute_seconds = 0;
    double dma_seconds = 0;
    double seconds = 0; ///< The whole task.

    int64_t dram_bytes() const { return kernel_bytes + source_bytes + result_bytes; }
};

/// With a memory that delivers `bandwidth` bytes each second.
Cost cost(const Descriptor& task, double bandwidth = dram_bytes_per_second);

/// Of all the passes of a task that has no descriptor yet, without DRAM traffic, bank conflicts or
/// overhead. It need not be tiled.
double compute_seconds(const Task& task);

/// The bare roofline, for work that has no shape yet.
double modelled_seconds(double multiply_adds, double dram_bytes);

} // namespace ane::target
