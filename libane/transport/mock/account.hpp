// SPDX-License-Identifier: MIT
// What a file holds of its quotas.
#pragma once

#include "libane/transport/drm/refusal.hpp"

#include <memory>
#include <mutex>

namespace ane::transport {

/// Safe from any thread.
class Account {
public:
    /// Gives its amount back when the last copy goes, which may be after the account has.
    using Charge = std::shared_ptr<const void>;

    /// Throws Refusal.
    Charge charge(ane_resource resource, uint64_t amount) const {
        return std::make_shared<Holding>(books_, resource, amount);
    }

private:
    struct Books {
        std::mutex lock;
        ane_usage usage = {};
    };

    class Holding {
    public:
        Holding(std::shared_ptr<Books> books, ane_resource resource, uint64_t amount)
            : books_(std::move(books)), resource_(resource), amount_(amount) {
            const std::lock_guard lock(books_->lock);
            require(ane_usage_add, &books_->usage, resource_, amount_);
        }
        Holding(const Holding&) = delete;
        Holding& operator=(const Holding&) = delete;
        ~Holding() {
            const std::lock_guard lock(books_->lock);
            ane_usage_remove(&books_->usage, resource_, amount_);
        }

    private:
        std::shared_ptr<Books> books_;
        ane_resource resource_;
        uint64_t amount_;
    };

    std::shared_ptr<Books> books_ = std::make_shared<Books>();
};

} // namespace ane::transport
