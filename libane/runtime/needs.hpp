// SPDX-License-Identifier: MIT
// A program file of a few pages can declare tensors and host nodes of any size.
#pragma once

#include "libane/runtime/routes.hpp"

namespace ane::runtime {

/// Throws InputError if an instance of the entry point would need more addresses than the engine
/// has, or more memory or work on the host than a run may take.
void check_needs(const program::Entry& entry, const Routes& routes, size_t weight_bytes);

} // namespace ane::runtime
