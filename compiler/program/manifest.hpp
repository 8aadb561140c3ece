// SPDX-License-Identifier: MIT
// The manifest of an .anep file: everything in a program but its bulk data, as MessagePack.
#pragma once

#include "compiler/program/bytes.hpp"
#include "compiler/program/formats.hpp"

namespace ane::program {

/// The manifest, and the two sections that it points into.
struct ManifestSections {
    Bytes manifest;
    Bytes tasks;
    Bytes constants;
};

/// The same, but that the constants are still in the program: an embedding table is large.
struct WrittenManifest {
    struct Constant {
        const graph::Tensor* tensor;
        graph::ElementType stored_as;
        size_t offset;
        size_t bytes;
    };
    std::vector<std::byte> manifest;
    std::vector<std::byte> tasks;
    std::vector<Constant> constants;

    size_t constant_bytes() const {
        return constants.empty() ? 0 : constants.back().offset + constants.back().bytes;
    }
    /// `section` holds so many zeros, and is aligned.
    void write_constants(std::span<std::byte> section) const;
};

WrittenManifest write_manifest(const Program& program);

/// Gives a program without weights. Throws InputError.
Program read_manifest(const ManifestSections& sections, Purpose purpose = Purpose::Run);

} // namespace ane::program
