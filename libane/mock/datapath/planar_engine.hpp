// SPDX-License-Identifier: MIT
// The planar engine: elementwise work with broadcasting, gain and offset, and plane reductions.
#pragma once

#include "libane/mock/datapath/overflow.hpp"
#include "libane/mock/datapath/task.hpp"
#include "libane/mock/datapath/workers.hpp"

namespace ane::mock {

class PlanarEngine {
public:
    /// `result` has the task's output shape already.
    void run(const Task& task, const std::array<Tensor, 2>& sources, Workers& workers,
             Tensor& result, OverflowFlags& flags);

private:
    /// Room for operands that have to be repeated to the full shape.
    Tensor first_, second_, gain_;
};

} // namespace ane::mock
