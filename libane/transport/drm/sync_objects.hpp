// SPDX-License-Identifier: MIT
// The DRM core's sync object ioctls, with its errnos.
#pragma once

#include "libane/transport/drm/fence.hpp"
#include "libane/transport/drm/handle_table.hpp"
#include "libane/transport/file_descriptor.hpp"

#include <condition_variable>
#include <list>
#include <mutex>

namespace ane::transport {

/// Every call needs the file's lock. The waits release it while they sleep.
class SyncObjects {
public:
    explicit SyncObjects(std::mutex& file_lock) : file_lock_(file_lock) {}

    /// The out-syncs of jobs that may yet be refused.
    using Signals = std::map<std::shared_ptr<SyncObject>, SyncObject::Additions>;

    // These throw Refusal.
    void dispatch(unsigned long request, void* argument);
    Fence dependencies_of(const drm_ane_job& job) const;
    void add_signals(const drm_ane_job& job, const Fence& end, Signals& signals) const;

    /// Cannot fail. Empties `signals`.
    void attach(Signals& signals);

    void wait_for(const Fence& fence) {
        changed_.wait(file_lock_, [&] { return fence.signalled(); });
    }

    /// Call after a job has ended.
    void notify();
    size_t waits_in_progress() const { return waits_.size(); }

private:
    /// A waiter keeps the first fence that it sees, whatever happens to the object afterwards.
    struct Awaited {
        std::shared_ptr<SyncObject> object;
        uint64_t point;
        std::optional<Fence> fence;
    };

    /// An eventfd, which polls as a sync_file does: readable once its fence has signalled.
    struct SyncFile {
        FileDescriptor file;
        Fence fence;
    };

    void create(drm_syncobj_create& args);
    void destroy(drm_syncobj_destroy& args);
    void reset(drm_syncobj_array& args);
    void signal(drm_syncobj_array& args);
    void signal_timeline(drm_syncobj_timeline_array& args);
    void query(drm_syncobj_timeline_array& args);
    void transfer(drm_syncobj_transfer& args);
    void wait(drm_syncobj_wait& args);
    void wait_timeline(drm_syncobj_timeline_wait& args);
    void export_file(drm_syncobj_handle& args);

    const std::shared_ptr<SyncObject>& get(uint32_t handle) const { return table_.get(handle); }
    /// Throws Refusal if the point has no fence.
    Fence fence_at(uint32_t handle, uint64_t point) const;
    void attach(SyncObject& object, uint64_t point, const Fence& fence);
    /// Gives the waiters the fences that have just been attached.
    void announce_fences();

    /// Pairs the user's handles with the user's points, or with point 0 if `points` is null.
    std::vector<Awaited> look_up(uint64_t handles, uint64_t points, uint32_t count) const;

    std::mutex& file_lock_;
    std::condition_variable_any changed_;
    HandleTable<SyncObject> table_{"sync object", ANE_SYNC_OBJECTS};
    std::list<std::vector<Awaited>*> waits_; ///< Those in progress.
    std::list<SyncFile> sync_files_;
};

} // namespace ane::transport
