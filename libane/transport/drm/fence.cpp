// SPDX-License-Identifier: MIT
#include "libane/transport/drm/fence.hpp"

#include <algorithm>

namespace ane::transport {

bool Fence::signalled() const {
    return std::ranges::all_of(jobs_, &JobNumber::ended);
}

void Fence::merge(const Fence& other) {
    for (const JobNumber& job : other.jobs_) {
        const auto same = std::ranges::find(jobs_, job.context, &JobNumber::context);
        if (same != jobs_.end())
            same->number = std::max(same->number, job.number);
        else if (!job.ended())
            jobs_.push_back(job);
    }
}

void SyncObject::attach(uint64_t point, Fence fence) {
    if (point == 0)
        points_.clear();
    if (!points_.empty())
        fence.merge(points_.back().fence);
    points_.push_back({std::max(point, last_attached()), std::move(fence)});

    // The latest signalled point answers for all before it.
    while (points_.size() > 1 && points_[1].fence.signalled())
        points_.pop_front();
}

std::optional<Fence> SyncObject::find(uint64_t point) const {
    if (points_.empty() || point > last_attached())
        return std::nullopt;
    if (point == 0)
        return points_.back().fence;
    return std::ranges::lower_bound(points_, point, {}, &Point::value)->fence;
}

uint64_t SyncObject::last_signalled() const {
    const auto pending = std::ranges::partition_point(points_, &Fence::signalled, &Point::fence);
    return pending == points_.begin() ? 0 : std::prev(pending)->value;
}

} // namespace ane::transport
