// SPDX-License-Identifier: MIT
// Tells apart the drivers that answer to the name "ane".
#pragma once

#include "libane/transport/transport.hpp"

namespace ane::runtime {

struct Driver {
    bool is_old = false; ///< It has only the three blocking ioctls.
    std::string notice;  ///< For the user of an old one.
};

/// Throws SystemError, which starts with `name`, unless it drives an M1's engine.
Driver identify_driver(transport::Transport& transport, const std::string& name);

} // namespace ane::runtime
