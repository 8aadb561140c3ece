// SPDX-License-Identifier: MIT
// Which of the driver's limits a call has met. A node gives only an errno.
#pragma once

#include "libane/transport/transport.hpp"

namespace ane::runtime {

/// The limit and the remedy; empty if `error`, a negative errno, means no limit for `request`.
std::string explain_quota(transport::Transport& transport, unsigned long request, int error);

} // namespace ane::runtime
