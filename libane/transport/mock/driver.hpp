// SPDX-License-Identifier: MIT
// The mock's switch `driver`. It is no guess about the hardware, so the task manager never sees it.
#pragma once

#include "libane/transport/mock/engine_options.hpp"

#include <string>
#include <string_view>

namespace ane::transport {

enum class MockedDriver {
    Ours,
    Blocking, ///< omarchy-ane: version 1, and of the core's ioctls only VERSION.
    Original, ///< eiln/ane: version 0, and no recovery from a hang.
    Aurora,   ///< As Blocking, with GET_CAPS, and with room for `td_count` tasks of `td_size`.
    M2,       ///< Version 2 of the same name. It makes buffers, but has no SUBMIT.
};

struct DriverChoice {
    MockedDriver driver = MockedDriver::Ours;
    EngineOptions options;
    std::string other_switches;
};

/// Takes `driver` and the engine's options out of "NAME=VALUE,NAME=VALUE". Throws
/// std::invalid_argument for a bad value.
DriverChoice choose_driver(std::string_view switches);

} // namespace ane::transport
