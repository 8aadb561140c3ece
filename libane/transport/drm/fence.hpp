// SPDX-License-Identifier: MIT
// What dma_fence and drm_syncobj do for the real driver. The file's lock guards all of it.
#pragma once

#include "kernel/userspace/ane_core.hpp"

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

namespace ane::transport {

/// Signals when some jobs have ended. With no jobs, it has signalled.
class Fence {
public:
    Fence() = default;
    Fence(std::shared_ptr<const ane_history> context, uint64_t job)
        : jobs_{{std::move(context), job}} {}

    bool signalled() const;
    /// Makes this wait for `other` as well.
    void merge(const Fence& other);

private:
    struct JobNumber {
        std::shared_ptr<const ane_history> context;
        uint64_t number;

        bool ended() const { return context->ended >= number; }
    };

    /// A context's jobs end in order, so only the latest of each is kept.
    std::vector<JobNumber> jobs_;
};

/// Point 0 stands for the object as a binary one.
class SyncObject {
public:
    /// At point 0 this replaces everything. Any other point also waits for those before it.
    void attach(uint64_t point, Fence fence);
    void reset() { points_.clear(); }

    /// Nothing if no fence has been attached at or after `point`.
    std::optional<Fence> find(uint64_t point) const;
    uint64_t last_attached() const { return points_.empty() ? 0 : points_.back().value; }
    uint64_t last_signalled() const;

private:
    struct Point {
        uint64_t value;
        Fence fence;
    };

    std::deque<Point> points_; ///< In ascending order.
};

} // namespace ane::transport
