// SPDX-License-Identifier: MIT
// The one transposition that the hardware has: channels for columns.
#pragma once

#include "libane/mock/datapath/tensor.hpp"
#include "libane/mock/datapath/workers.hpp"

namespace ane::mock {

/// Element (c, y, x) of each group goes to (x, y, c).
void transpose(const Tensor& from, Workers& workers, Tensor& to);

} // namespace ane::mock
