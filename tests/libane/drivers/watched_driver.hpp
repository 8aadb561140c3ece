// SPDX-License-Identifier: MIT
// The mock as an old driver, watched from above.
#pragma once

#include "kernel/uapi/drm/ane_accel.h"
#include "libane/transport/transport.hpp"

#include <functional>
#include <map>
#include <mutex>
#include <set>

/// What it has been asked. Read it only while no job runs.
struct Record {
    std::set<unsigned long> requests;
    std::vector<drm_ane_legacy_submit> submits;
    std::map<uint32_t, drm_ane_legacy_bo_init> buffers; ///< Those not yet freed.
    std::map<void*, uint64_t> mappings;                 ///< Their offsets.
    int freed_while_mapped = 0;
    /// Called first. An error fails the call in the mock's stead.
    std::function<int(unsigned long)> veto = [](unsigned long) { return 0; };
};

class WatchedDriver : public ane::transport::Transport {
public:
    WatchedDriver(Record& record, const std::string& switches)
        : record_(record), mock_(ane::transport::open_mock(1, switches)) {}

    int ioctl(unsigned long request, void* argument) override {
        int error = record_.veto(request);
        if (error == 0)
            error = mock_->ioctl(request, argument);
        const std::lock_guard lock(mutex_);
        record_.requests.insert(request);
        if (request == DRM_IOCTL_ANE_LEGACY_SUBMIT)
            record_.submits.push_back(*static_cast<drm_ane_legacy_submit*>(argument));
        if (request == DRM_IOCTL_ANE_LEGACY_BO_INIT && error == 0) {
            const auto& init = *static_cast<drm_ane_legacy_bo_init*>(argument);
            record_.buffers[init.handle] = init;
        }
        if (request == DRM_IOCTL_ANE_LEGACY_BO_FREE && error == 0)
            note_free(static_cast<drm_ane_legacy_bo_free*>(argument)->handle);
        return error;
    }
    void* mmap(size_t bytes, uint64_t offset) override {
        void* address = mock_->mmap(bytes, offset);
        const std::lock_guard lock(mutex_);
        record_.mappings[address] = offset;
        return address;
    }
    void munmap(void* address, size_t bytes) override {
        const std::lock_guard lock(mutex_);
        mock_->munmap(address, bytes);
        record_.mappings.erase(address);
    }
    std::string diagnosis() const override { return mock_->diagnosis(); }

private:
    void note_free(uint32_t handle) {
        const uint64_t freed = record_.buffers.extract(handle).mapped().offset;
        for (const auto& [address, offset] : record_.mappings)
            record_.freed_while_mapped += offset == freed;
    }

    Record& record_;
    std::mutex mutex_;
    std::unique_ptr<Transport> mock_;
};
