// SPDX-License-Identifier: MIT
// One run of an entry point as the cost model sees it: task by task, and layer by layer.
#pragma once

#include "compiler/program/program.hpp"
#include "compiler/target/cost.hpp"

namespace ane::cli {

/// The sum of several tasks' costs.
struct Tally {
    std::string name;
    size_t tasks = 0;
    int64_t kernel_bytes = 0;
    int64_t source_bytes = 0;
    int64_t result_bytes = 0;
    int64_t operations = 0;
    int64_t l2_bytes = 0; ///< The highest.
    double seconds = 0;
    double compute_bound_seconds = 0; ///< In tasks whose work on chip takes longer than their DMA.
    double bandwidth_bound_seconds = 0;

    void add(const target::Cost& cost);
    int64_t dram_bytes() const { return kernel_bytes + source_bytes + result_bytes; }
    /// Operations for each byte of DRAM traffic; infinite if there is none.
    double intensity() const;
    bool is_bandwidth_bound() const { return bandwidth_bound_seconds > compute_bound_seconds; }
    const char* limit() const { return is_bandwidth_bound() ? "bandwidth" : "compute"; }
};

struct TimedTask {
    target::DecodedTask descriptor;
    target::Cost cost;
    size_t layer = 0;
    double start = 0;

    double end() const { return start + cost.seconds; }
};

struct Timeline {
    double bandwidth = 0;         ///< In bytes per second.
    std::vector<TimedTask> tasks; ///< Of all the entry's jobs.
    /// By name, in the order in which they begin. A task that has no name is a layer of its own.
    std::vector<Tally> layers;
    Tally total;

    /// With a memory that delivers so many bytes each second, which may be infinite.
    double seconds_at(double other_bandwidth) const;
};

Timeline timeline_of(const program::Entry& entry, double bandwidth);

} // namespace ane::cli
