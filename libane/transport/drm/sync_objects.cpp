// SPDX-License-Identifier: MIT
#include "libane/transport/drm/sync_objects.hpp"

#include "libane/transport/drm/call.hpp"

#include <sys/eventfd.h>

#include <chrono>
#include <functional>

namespace ane::transport {
namespace {

constexpr uint32_t binary_wait_flags =
    DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL | DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT;
constexpr uint32_t timeline_wait_flags = binary_wait_flags | DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE;

void allow_flags(uint32_t flags, uint32_t allowed) {
    require(ane_check_zero, flags & ~allowed, "unknown flags");
}

std::vector<drm_ane_sync> copy_syncs(const drm_ane_array& array) {
    std::vector<drm_ane_sync> syncs = copy_array<drm_ane_sync>(array);
    for (const drm_ane_sync& sync : syncs)
        require(ane_check_zero, sync.flags, "flags");
    return syncs;
}

} // namespace

void SyncObjects::dispatch(unsigned long request, void* argument) {
    const auto sync = [&](auto handler) { call(*this, handler, request, argument); };

    // clang-format off
    switch (_IOC_NR(request)) {
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_CREATE): return sync(&SyncObjects::create);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_DESTROY): return sync(&SyncObjects::destroy);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_RESET): return sync(&SyncObjects::reset);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_SIGNAL): return sync(&SyncObjects::signal);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_TIMELINE_SIGNAL): return sync(&SyncObjects::signal_timeline);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_QUERY): return sync(&SyncObjects::query);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_TRANSFER): return sync(&SyncObjects::transfer);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_WAIT): return sync(&SyncObjects::wait);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT): return sync(&SyncObjects::wait_timeline);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD): return sync(&SyncObjects::export_file);
    default: throw Refusal(EINVAL, "there is no such ioctl");
    }
    // clang-format on
}

void SyncObjects::create(drm_syncobj_create& args) {
    allow_flags(args.flags, DRM_SYNCOBJ_CREATE_SIGNALED);
    auto object = std::make_shared<SyncObject>();
    if (args.flags & DRM_SYNCOBJ_CREATE_SIGNALED)
        attach(*object, 0, {});
    args.handle = table_.add(std::move(object));
}

void SyncObjects::destroy(drm_syncobj_destroy& args) {
    require(ane_check_zero, args.pad, "pad");
    table_.remove(args.handle, EINVAL);
}

std::vector<SyncObjects::Awaited> SyncObjects::look_up(uint64_t handles, uint64_t points,
                                                       uint32_t count) const {
    if (count == 0)
        throw Refusal(EINVAL, "no sync objects were named");
    std::vector<Awaited> entries;
    for (const uint32_t handle : user_span<const uint32_t>(handles, count)) {
        const uint64_t point = points ? user_span<uint64_t>(points, count)[entries.size()] : 0;
        entries.push_back({get(handle), point, get(handle)->find(point)});
    }
    return entries;
}

void SyncObjects::reset(drm_syncobj_array& args) {
    require(ane_check_zero, args.pad, "pad");
    for (const Awaited& entry : look_up(args.handles, 0, args.count_handles))
        entry.object->reset();
}

void SyncObjects::signal(drm_syncobj_array& args) {
    drm_syncobj_timeline_array binary = {
        .handles = args.handles, .count_handles = args.count_handles, .flags = args.pad};
    signal_timeline(binary);
}

void SyncObjects::signal_timeline(drm_syncobj_timeline_array& args) {
    allow_flags(args.flags, 0);
    for (const Awaited& entry : look_up(args.handles, args.points, args.count_handles))
        attach(*entry.object, entry.point, {});
}

void SyncObjects::query(drm_syncobj_timeline_array& args) {
    allow_flags(args.flags, DRM_SYNCOBJ_QUERY_FLAGS_LAST_SUBMITTED);
    const std::vector<Awaited> entries = look_up(args.handles, 0, args.count_handles);
    const auto answer = args.flags ? &SyncObject::last_attached : &SyncObject::last_signalled;
    std::ranges::transform(entries, user_span<uint64_t>(args.points, entries.size()).begin(),
                           answer, &Awaited::object);
}

void SyncObjects::transfer(drm_syncobj_transfer& args) {
    require(ane_check_zero, args.pad, "pad");
    allow_flags(args.flags, 0);
    SyncObject& destination = *get(args.dst_handle);
    attach(destination, args.dst_point, fence_at(args.src_handle, args.src_point));
}

void SyncObjects::wait(drm_syncobj_wait& args) {
    allow_flags(args.flags, binary_wait_flags);
    drm_syncobj_timeline_wait binary = {.handles = args.handles,
                                        .timeout_nsec = args.timeout_nsec,
                                        .count_handles = args.count_handles,
                                        .flags = args.flags};
    wait_timeline(binary);
    args.first_signaled = binary.first_signaled;
}

void SyncObjects::wait_timeline(drm_syncobj_timeline_wait& args) {
    allow_flags(args.flags, timeline_wait_flags);
    if (args.count_handles == 0)
        return;

    std::vector<Awaited> entries = look_up(args.handles, args.points, args.count_handles);
    const bool waits_for_fences = (args.flags & ~DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL) != 0;
    if (!waits_for_fences && std::ranges::any_of(entries, std::logical_not{}, &Awaited::fence))
        throw Refusal(EINVAL, "a sync object has no fence to wait for");

    const auto ready = [&](const Awaited& entry) {
        return entry.fence &&
               ((args.flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE) || entry.fence->signalled());
    };
    const auto over = [&] {
        return args.flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL ? std::ranges::all_of(entries, ready)
                                                            : std::ranges::any_of(entries, ready);
    };
    // The timeout is absolute on CLOCK_MONOTONIC, which is what steady_clock reads.
    const std::chrono::steady_clock::time_point deadline(
        std::chrono::nanoseconds(std::max<int64_t>(args.timeout_nsec, 0)));

    const auto registration = waits_.insert(waits_.end(), &entries);
    const bool in_time = changed_.wait_until(file_lock_, deadline, over);
    waits_.erase(registration);
    if (!in_time)
        throw Refusal(ETIME, "the wait timed out");
    args.first_signaled =
        static_cast<uint32_t>(std::ranges::find_if(entries, ready) - entries.begin());
}

void SyncObjects::export_file(drm_syncobj_handle& args) {
    require(ane_check_zero, args.pad, "pad");
    allow_flags(args.flags, DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE);
    if (args.flags == 0)
        throw Refusal(EOPNOTSUPP, "a sync object can be exported only as a sync_file");

    Fence fence = fence_at(args.handle, 0);
    FileDescriptor file(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd");
    sync_files_.push_back({FileDescriptor::duplicate(file.get()), std::move(fence)});
    args.fd = file.release();
    notify();
}

Fence SyncObjects::fence_at(uint32_t handle, uint64_t point) const {
    if (std::optional<Fence> fence = get(handle)->find(point))
        return std::move(*fence);
    throw Refusal(EINVAL, "sync object " + std::to_string(handle) + " has no fence at point " +
                              std::to_string(point));
}

Fence SyncObjects::dependencies_of(const drm_ane_job& job) const {
    Fence all;
    for (const drm_ane_sync& sync : copy_syncs(job.in_syncs))
        all.merge(fence_at(sync.handle, sync.point));
    return all;
}

void SyncObjects::add_signals(const drm_ane_job& job, const Fence& end, Signals& signals) const {
    for (const drm_ane_sync& sync : copy_syncs(job.out_syncs))
        get(sync.handle)->prepare(signals[get(sync.handle)], sync.point, end);
}

void SyncObjects::attach(Signals& signals) {
    for (auto& [object, additions] : signals)
        object->attach(std::move(additions));
    signals.clear();
    announce_fences();
}

void SyncObjects::attach(SyncObject& object, uint64_t point, const Fence& fence) {
    SyncObject::Additions additions;
    object.prepare(additions, point, fence);
    object.attach(std::move(additions));
    announce_fences();
}

void SyncObjects::announce_fences() {
    for (std::vector<Awaited>* entries : waits_)
        for (Awaited& entry : *entries)
            if (!entry.fence)
                entry.fence = entry.object->find(entry.point);
    changed_.notify_all();
}

void SyncObjects::notify() {
    sync_files_.remove_if([](const SyncFile& exported) {
        if (!exported.fence.signalled())
            return false;
        ::eventfd_write(exported.file.get(), 1);
        return true;
    });
    changed_.notify_all();
}

} // namespace ane::transport
