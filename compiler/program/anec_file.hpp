// SPDX-License-Identifier: MIT
// The .anec format of the earlier Linux stack: a header, then the contents of BAR 0.
#pragma once

#include "compiler/program/bytes.hpp"
#include "compiler/target/task_stream.hpp"

#include <array>

namespace ane::program {

constexpr size_t short_anec_header_bytes = 0x800;
constexpr size_t long_anec_header_bytes = 0x1000;
constexpr uint32_t max_anec_ports = ANE_BAR_COUNT - ANE_BAR_FIRST_IO;

/// An fp16 NCHW tensor, with padded rows and planes.
struct AnecGeometry {
    uint64_t batch, channels, height, width;
    uint64_t plane_bytes, row_bytes;

    bool operator==(const AnecGeometry&) const = default;

    /// Whether it has elements, no two of which overlap, and its planes fit in `bytes`.
    bool fits(uint64_t bytes) const;
    /// Where its last element ends.
    uint64_t end() const;
};

struct AnecCounts {
    uint64_t payload_bytes;
    uint32_t first_task_bytes;
    uint32_t task_count;
    uint64_t stream_bytes;
    uint64_t weight_bytes;
    uint32_t inputs;
    uint32_t outputs;

    /// In the payload.
    uint64_t weights_offset() const;
};

struct AnecTables {
    std::array<uint32_t, ANE_BAR_COUNT> units; ///< The size of each buffer.
    std::array<AnecGeometry, ANE_BAR_COUNT> geometry;
};

/// The header, as it is stored.
struct AnecFields {
    AnecCounts counts;
    AnecTables tables;
};
static_assert(sizeof(AnecFields) == 0x6a8);

/// The parts of a file. bind_anec() says what its tables mean.
struct AnecFile {
    AnecFields header;
    Bytes payload; ///< Part of the file.
    target::TaskStream tasks;
};

/// For a file that identify() calls an .anec. Throws InputError with the cause.
AnecFile split_anec(Bytes file);

} // namespace ane::program
