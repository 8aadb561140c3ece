// SPDX-License-Identifier: MIT
#pragma once

#include "libane/transport/drm/refusal.hpp"

#include <cerrno>
#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>

namespace ane::transport {

/// Names objects by numbers that are never 0.
template <typename Object>
class HandleTable {
public:
    explicit HandleTable(const char* kind, std::optional<ane_resource> quota = {})
        : kind_(kind), quota_(quota) {}

    uint32_t add(std::shared_ptr<Object> object) {
        if (quota_)
            require(ane_check_quota, *quota_, objects_.size(), 1);
        do
            ++latest_;
        while (latest_ == 0 || objects_.contains(latest_));
        objects_.emplace(latest_, std::move(object));
        return latest_;
    }

    const std::shared_ptr<Object>& get(uint32_t handle, int error = ENOENT) const {
        const auto found = objects_.find(handle);
        if (found == objects_.end())
            throw Refusal(error, "there is no " + kind_ + " " + std::to_string(handle));
        return found->second;
    }

    std::shared_ptr<Object> remove(uint32_t handle, int error = ENOENT) {
        std::shared_ptr<Object> object = get(handle, error);
        objects_.erase(handle);
        return object;
    }

    auto begin() const { return objects_.begin(); }
    auto end() const { return objects_.end(); }

private:
    std::string kind_;
    std::optional<ane_resource> quota_;
    std::unordered_map<uint32_t, std::shared_ptr<Object>> objects_;
    uint32_t latest_ = 0;
};

} // namespace ane::transport
