// SPDX-License-Identifier: MIT
// How ioctls that are answered in the process fail: by an exception, which the seam turns into an
// errno.
#pragma once

#include "kernel/userspace/ane_core.hpp"

#include <stdexcept>
#include <string>

namespace ane::transport {

class Refusal : public std::runtime_error {
public:
    Refusal(int error, const std::string& reason) : std::runtime_error(reason), error_(error) {}

    /// A positive errno.
    int error() const { return error_; }

private:
    int error_;
};

/// Calls one of the driver core's checks, and throws its refusal.
template <typename Check, typename... Args>
void require(Check check, Args... args) {
    ane_refusal why;
    if (const int result = check(args..., &why))
        throw Refusal(-result, why.text);
}

} // namespace ane::transport
