// SPDX-License-Identifier: MIT
#include "libane/transport/drm/fence.hpp"

#include <algorithm>

namespace ane::transport {

bool Fence::signalled() const {
    return !jobs_ || std::ranges::all_of(*jobs_, &JobNumber::ended);
}

void Fence::merge(const Fence& other) {
    if (other.signalled())
        return;
    Jobs jobs = jobs_ ? *jobs_ : Jobs();
    for (const JobNumber& job : *other.jobs_) {
        const auto same = std::ranges::find(jobs, job.context, &JobNumber::context);
        if (same != jobs.end())
            same->number = std::max(same->number, job.number);
        else if (!job.ended())
            jobs.push_back(job);
    }
    jobs_ = std::make_shared<Jobs>(std::move(jobs));
}

void SyncObject::prepare(Additions& additions, uint64_t point, Fence fence) const {
    const Points& earlier = additions.points.empty() ? points_ : additions.points;
    if (point == 0) {
        additions = {.replace_all = true};
    } else if (!earlier.empty()) {
        fence.merge(earlier.rbegin()->second);
        point = std::max(point, earlier.rbegin()->first);
    }
    additions.points.emplace(point, std::move(fence));
}

void SyncObject::attach(Additions additions) {
    if (additions.replace_all)
        points_.clear();
    points_.merge(additions.points);
    forget_signalled();
}

void SyncObject::forget_signalled() const {
    while (points_.size() > 1 && std::next(points_.begin())->second.signalled())
        points_.erase(points_.begin());
}

std::optional<Fence> SyncObject::find(uint64_t point) const {
    if (points_.empty() || point > last_attached())
        return std::nullopt;
    return point == 0 ? points_.rbegin()->second : points_.lower_bound(point)->second;
}

uint64_t SyncObject::last_signalled() const {
    forget_signalled();
    return points_.empty() || !points_.begin()->second.signalled() ? 0 : points_.begin()->first;
}

} // namespace ane::transport
