// SPDX-License-Identifier: MIT
#pragma once

#include "compiler/program/formats.hpp"

namespace ane::program {

/// The contents of a program's .anep file, for tests to compare and to damage.
inline std::vector<std::byte> write_anep(const Program& program) {
    const ByteBuffer file = into_anep(program);
    return {file.begin(), file.end()};
}

} // namespace ane::program
