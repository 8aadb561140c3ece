// SPDX-License-Identifier: MIT
// The completion loop for C++17 and later, over loop.h, which has the details.
#pragma once

#include <ane/ane.hpp>
#include <ane/loop.h>

#include <optional>

namespace ane {

struct Completion {
    void* tag = nullptr;
    std::optional<Error> error;
    std::optional<Program> program; ///< From a load that went well.
};

class Loop : public detail::Handle<ane_loop, ane_loop_release> {
public:
    Loop() { detail::check(ane_loop_create(nullptr, out())); }

    ane_loop_info describe() const {
        return detail::query<ane_loop_info>(ane_loop_describe, get());
    }

    void submit(Instance& instance, void* tag = nullptr) {
        detail::check(ane_loop_submit(get(), instance.get(), nullptr, tag));
    }
    void load(const Device& device, const std::string& path, void* tag = nullptr) {
        detail::check(ane_loop_load(get(), device.get(), path.c_str(), nullptr, tag));
    }

    /// Nothing if none is pending.
    std::optional<Completion> wait() { return take(ANE_FOREVER); }
    /// Likewise, and if the time runs out.
    std::optional<Completion> wait_for(std::chrono::nanoseconds timeout) {
        return take(timeout.count() < 0 ? 0 : timeout.count());
    }

private:
    std::optional<Completion> take(int64_t timeout_ns) {
        const auto taken = detail::query<ane_completion>(ane_loop_wait, get(), timeout_ns);
        if (!taken.ended)
            return std::nullopt;
        const detail::Handle<ane_error, ane_error_release> error(taken.error);
        std::optional<Completion> completion(std::in_place);
        completion->tag = taken.tag;
        if (taken.error)
            completion->error.emplace(ane_error_get_kind(taken.error),
                                      ane_error_get_message(taken.error));
        if (taken.program)
            completion->program.emplace(taken.program);
        return completion;
    }
};

} // namespace ane
