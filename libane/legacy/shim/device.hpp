// SPDX-License-Identifier: MIT
// The mock behind one opening of the node.
#pragma once

#include "kernel/uapi/drm/ane_accel.h"
#include "libane/transport/transport.hpp"

#include <sys/types.h>

#include <atomic>
#include <mutex>

namespace ane::shim {

/// Prints a line on stderr.
void say(std::string_view text, std::string_view more = {});

class Device {
public:
    /// Throws as transport::open_mock() does.
    explicit Device(std::string switches);

    /// Returns 0 or a negative errno. Prints why a job was refused or failed.
    int ioctl(unsigned long request, void* argument);
    /// Returns null, with errno set, on failure.
    void* map(size_t bytes, uint64_t offset);

    /// To be called in a new child process, which has none of the mock's threads.
    void note_fork();
    /// An inherited mock cannot be destroyed.
    bool is_inherited() const { return inherited_; }

private:
    /// Counts a call while it lasts.
    class Call;

    int submit_in_child(drm_ane_legacy_submit request);
    int refuse_in_child() const;

    std::string switches_;
    std::unique_ptr<transport::Transport> mock_;
    std::atomic<unsigned> calls_ = 0;
    std::atomic<bool> had_queued_jobs_ = false;

    bool inherited_ = false;
    bool lost_ = false; ///< It was inherited while a thread may have held its lock.
    std::unique_ptr<transport::Transport> childs_engine_;
    std::mutex childs_engine_lock_;
};

} // namespace ane::shim
