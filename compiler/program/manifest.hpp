// SPDX-License-Identifier: MIT
// The manifest of an .anep file: everything in a program but its bulk data, as MessagePack.
#pragma once

#include "compiler/program/bytes.hpp"
#include "compiler/program/program.hpp"

namespace ane::program {

/// The manifest, and the two sections that it points into.
template <typename Data>
struct ManifestSections {
    Data manifest;
    Data tasks;
    Data constants;
};

ManifestSections<std::vector<std::byte>> write_manifest(const Program& program);

/// Gives a program without weights. Throws InputError.
Program read_manifest(const ManifestSections<Bytes>& sections);

} // namespace ane::program
