// SPDX-License-Identifier: MIT
#pragma once

#include <fmt/format.h>

#include <stdexcept>

namespace ane {

/// The user's model, file or argument is at fault. The message names it, the cause and the remedy.
class InputError : public std::runtime_error {
public:
    template <typename... Args>
    explicit InputError(fmt::format_string<Args...> format, Args&&... args)
        : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// The device or the operating system failed.
class SystemError : public std::runtime_error {
public:
    template <typename... Args>
    explicit SystemError(fmt::format_string<Args...> format, Args&&... args)
        : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// Checks an invariant of our own code, in every build type.
inline void ensure(bool holds, const char* invariant) {
    if (!holds)
        throw std::logic_error(fmt::format("internal error: {}", invariant));
}

} // namespace ane
