// SPDX-License-Identifier: MIT
// Mistakes that the library's caller can make.
#pragma once

#include "compiler/support/error.hpp"

#include <string_view>

namespace ane::runtime {

/// The request must wait for a run that is in flight.
class BusyError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The item at an index that the library's caller chose.
template <typename Items>
auto& pick(Items& items, size_t index, std::string_view what) {
    if (index >= items.size())
        throw InputError("there is no {} {}: the count is {}", what, index, items.size());
    return items[index];
}

} // namespace ane::runtime
