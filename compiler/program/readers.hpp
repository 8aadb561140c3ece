// SPDX-License-Identifier: MIT
// What identify() and read() need of each format. The readers leave check() to their caller.
#pragma once

#include "compiler/program/formats.hpp"

namespace ane::program {

bool is_anep(std::span<const std::byte> file);
bool is_anec(std::span<const std::byte> file);
bool is_hwx(std::span<const std::byte> file);

Parsed read_anep(std::span<const std::byte> file, Purpose purpose);
Parsed read_anec(std::span<const std::byte> file);
Parsed read_hwx(std::span<const std::byte> file);

} // namespace ane::program
