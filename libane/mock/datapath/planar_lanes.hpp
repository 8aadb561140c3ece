// SPDX-License-Identifier: MIT
// The planar engine's arithmetic. That it works in fp32, and the order of its steps, are guesses.
#pragma once

#include "libane/mock/datapath/datapath.hpp"
#include "libane/mock/datapath/overflow.hpp"

namespace ane::mock {

/// The task's settings and its operands, all of the same shape.
struct PlanarWork {
    const ane_pe& pe;
    const Guesses& guesses;
    bool relu_first, relu_second;
    const Half* first;
    const Half* second; ///< Or null.
    const Half* gain;   ///< Or null.
};

/// Computes elements [begin, end) of `results`.
void planar_elementwise(const PlanarWork& work, size_t begin, size_t end, Half* results,
                        OverflowFlags& flags);

/// Reduces elements [begin, end) to one.
Half planar_reduce(const PlanarWork& work, size_t begin, size_t end, OverflowFlags& flags);

} // namespace ane::mock
