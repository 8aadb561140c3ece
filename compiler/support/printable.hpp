// SPDX-License-Identifier: MIT
// A model's names may hold any bytes, and a terminal would obey some of them.
#pragma once

#include <string>
#include <string_view>

namespace ane {

/// The text as one line of UTF-8. A character that controls a terminal, ends a line or reorders
/// its neighbours becomes \uXXXX, as in JSON, and a byte that is not UTF-8 becomes \xXX.
/// A second pass changes nothing.
std::string printable(std::string_view text);

} // namespace ane
