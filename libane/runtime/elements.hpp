// SPDX-License-Identifier: MIT
// Converts elements between the caller's arrays, host tensors and device memory. Nothing here
// allocates.
#pragma once

#include "compiler/program/program.hpp"

namespace ane::runtime {

/// Packed elements of one type, at any alignment.
template <typename Byte>
struct Packed {
    graph::ElementType type;
    Byte* data;
    size_t count;

    Packed part(size_t first, size_t length) const {
        return {type, data + first * graph::element_bytes(type), length};
    }
};
using Source = Packed<const std::byte>;
using Target = Packed<std::byte>;

/// A tensor's elements, in the type that it computes in.
Source elements_of(const graph::Tensor& tensor);
Target room_in(graph::Tensor& tensor);

/// Rounds to nearest. Integers saturate, and take NaN as 0. The counts are equal.
void convert(Source from, Target to);

/// Writes `from` as fp16 where a checked and coalesced placement says, within `buffer`.
void scatter(Source from, const program::Placement& placement, std::byte* buffer);
void gather(const program::Placement& placement, const std::byte* buffer, Target to);

/// These give each element the value that it would have as `declared` on the way. A float32 or
/// float64 is passed over: it would change nothing, or round twice.
void convert(Source from, graph::ElementType declared, Target to);
void scatter(Source from, graph::ElementType declared, const program::Placement& placement,
             std::byte* buffer);

} // namespace ane::runtime
