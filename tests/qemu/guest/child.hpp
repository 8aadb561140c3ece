// SPDX-License-Identifier: MIT
// A client in a process of its own.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>

namespace node {

/// The process dies with its parent. It must have been waited for before this is destroyed.
class Child {
public:
    /// The status is 0 if `body` returns, and not if it throws or an assertion in it fails.
    explicit Child(const std::function<void()>& body);

    void kill() const;
    /// The status as a shell gives it: 128 more than a fatal signal's number.
    int wait() const;
    /// Likewise, but empty while the process runs.
    std::optional<int> status() const;

    static constexpr int killed = 128 + 9;

private:
    std::optional<int> reap(int options) const;

    pid_t process_;
};

} // namespace node
