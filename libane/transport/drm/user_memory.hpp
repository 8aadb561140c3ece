// SPDX-License-Identifier: MIT
// The caller's memory. Of all bad pointers, a library can recognise only null.
#pragma once

#include "libane/transport/drm/refusal.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace ane::transport {

template <typename Element>
std::span<Element> user_span(uint64_t pointer, size_t count) {
    if (pointer == 0 && count > 0)
        throw Refusal(EFAULT, "a pointer is null");
    return {reinterpret_cast<Element*>(pointer), count};
}

/// Copies an array whose elements may be of an older or a newer version, as
/// copy_struct_from_user() would.
template <typename Element>
std::vector<Element> copy_array(const drm_ane_array& array) {
    const auto bytes = user_span<const char>(array.pointer, size_t{array.count} * array.stride);
    const size_t known = std::min<size_t>(array.stride, sizeof(Element));
    std::vector<Element> elements(array.count);
    for (size_t i = 0; i < elements.size(); ++i) {
        const auto element = bytes.subspan(i * array.stride, array.stride);
        if (std::ranges::any_of(element.subspan(known), [](char byte) { return byte != 0; }))
            throw Refusal(E2BIG, "an array's elements use members that this driver lacks");
        std::memcpy(&elements[i], element.data(), known);
    }
    return elements;
}

} // namespace ane::transport
