// SPDX-License-Identifier: MIT
// What the MAC array wants to know of a source, worked out once for all filters.
#pragma once

#include "libane/mock/datapath/mac_array.hpp"

namespace ane::mock {

/// Widens `count` values, and returns their largest magnitude. Unless `exponents` is null, it gets
/// the set of each value's own exponent.
float widen_source(const Half* from, size_t count, float* to, Exponents* exponents);

/// For each tap, unites the sets of the span of positions that starts at its offset.
void unite_exponents(const Exponents* exponents, std::span<const uint32_t> offsets, Exponents* to);

} // namespace ane::mock
