// SPDX-License-Identifier: MIT
// Helpers for building and comparing placements.
#pragma once

#include "compiler/program/program.hpp"

namespace ane::program {

/// The same walk in the fewest dimensions: none of size 1, and no two that one could replace.
std::vector<Dimension> coalesce(std::span<const Dimension> dimensions);

/// A tensor as foreign programs describe it: fp16 NCHW, alone in the buffer of one BAR.
struct Surface {
    std::string name;
    uint32_t bar = 0;
    int64_t buffer_bytes = 0;
    std::array<Dimension, 4> axes;
};

/// Builds the entry point of a foreign program, which is a single job.
class SingleJob {
public:
    explicit SingleJob(target::TaskStream tasks) { segment_.tasks = std::move(tasks); }

    void add_scratch(uint32_t bar, int64_t bytes) { bind(bar, Buffer::Role::Scratch, bytes); }
    /// `role` is Input or Output.
    void add_port(Buffer::Role role, const Surface& surface);
    Entry finish() &&;

private:
    uint32_t bind(uint32_t bar, Buffer::Role role, int64_t bytes);

    Entry entry_;
    EngineSegment segment_;
};

} // namespace ane::program
