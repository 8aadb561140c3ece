// SPDX-License-Identifier: MIT
// What dma_fence and drm_syncobj do for the real driver. The file's lock guards all of it.
#pragma once

#include "kernel/userspace/ane_core.hpp"

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

namespace ane::transport {

/// Signals when some jobs have ended. With no jobs, it has signalled. Copying one cannot fail.
class Fence {
public:
    Fence() = default;
    Fence(std::shared_ptr<const ane_history> context, uint64_t job)
        : jobs_(std::make_shared<Jobs>(1, JobNumber{std::move(context), job})) {}

    bool signalled() const;
    /// Makes this wait for `other` as well.
    void merge(const Fence& other);

private:
    struct JobNumber {
        std::shared_ptr<const ane_history> context;
        uint64_t number;

        bool ended() const { return context->ended >= number; }
    };
    using Jobs = std::vector<JobNumber>;

    /// A context's jobs end in order, so only the latest of each is kept. Null for none.
    std::shared_ptr<const Jobs> jobs_;
};

/// Point 0 stands for the object as a binary one.
class SyncObject {
public:
    using Points = std::multimap<uint64_t, Fence>;

    /// Fences that are ready to attach. A submission must not fail once its jobs are queued.
    struct Additions {
        bool replace_all = false;
        Points points;
    };

    /// At point 0 the fence will replace everything. At any other it also waits for those before.
    void prepare(Additions& additions, uint64_t point, Fence fence) const;
    /// Cannot fail. The object must not have changed since `additions` were begun.
    void attach(Additions additions);
    void reset() { points_.clear(); }

    /// Nothing if no fence has been attached at or after `point`.
    std::optional<Fence> find(uint64_t point) const;
    uint64_t last_attached() const { return points_.empty() ? 0 : points_.rbegin()->first; }
    uint64_t last_signalled() const;

private:
    /// Leaves the latest signalled point, which answers for all before it.
    void forget_signalled() const;

    mutable Points points_;
};

} // namespace ane::transport
