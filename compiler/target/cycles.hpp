// SPDX-License-Identifier: MIT
// The cycles that one pass takes on chip. Descriptors and IR tasks are both reduced to a Pass.
#pragma once

#include "compiler/target/cost.hpp"
#include "compiler/target/footprint.hpp"

#include <array>

namespace ane::target {

constexpr int64_t macs_per_core_cycle = 256;
constexpr double planar_elements_per_cycle = 64; // a guess

struct Pass {
    /// What is read from L2 or written to it.
    struct Operand {
        Surface surface;
        int64_t slowdown = 1; ///< By bank conflicts.
    };

    bool planar = false;
    /// The positions at which it computes, before any transposition or reduction.
    Surface extent;
    std::array<Operand, 2> sources;
    Operand result;

    // The rest is for the NE cores.
    int64_t terms = 1; ///< The multiply-adds behind one result, padding taps included.
    int64_t results_per_position = 1;
    double stored_share = 1; ///< Of the weights. The cores skip those that a stream leaves out.
    bool mixes_channels = false;
    bool small_source = false;
    int cores_log2 = 0;
    int run_log2 = 0;
    int unit_height_log2 = 0;

    int64_t unit_rows() const;
    int64_t unit_columns() const;
    /// In one plane.
    int64_t work_units() const;
    /// Of the core that has the most, with each run rounded up to a multiple of `lanes`.
    int64_t results_per_core(int64_t lanes) const;
    /// Those that the cores compute at once for each pixel of a work unit.
    int64_t channel_lanes() const { return macs_per_core_cycle / (unit_rows() * unit_columns()); }
    double multiply_adds() const;
};

Cycles cycles_of(const Pass& pass);

/// The requests that L2 needs for so many lines, `stride` bytes apart. Without conflicts it is 1.
int64_t bank_requests(int64_t lines, int64_t stride);

} // namespace ane::target
