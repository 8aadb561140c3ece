// SPDX-License-Identifier: MIT
// Refusing a task.
#pragma once

#include "libane/mock/datapath/datapath.hpp"

#include <fmt/format.h>

namespace ane::mock {

template <typename... Args>
[[noreturn]] void refuse(fmt::format_string<const Args&...> reason, const Args&... args) {
    throw Fault(fmt::format(reason, args...));
}

template <typename... Args>
void require(bool holds, fmt::format_string<const Args&...> reason, const Args&... args) {
    if (!holds) [[unlikely]]
        refuse<Args...>(reason, args...);
}

} // namespace ane::mock
