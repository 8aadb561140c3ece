// SPDX-License-Identifier: MIT
// Maps the axes of tensors of any rank onto the five of a task.
#pragma once

#include "compiler/lower/layout.hpp"

namespace ane::lower {

/// Appends copies of `task`, with views that together cover the layouts. All have one rank. The
/// sources share a lane, unless broadcast along it; a result with another lane is transposed.
void add_over_all_axes(target::Chain& chain, target::Task task, std::vector<Layout> sources,
                       const Layout& result);

} // namespace ane::lower
