// SPDX-License-Identifier: MIT
// What an .anec header leaves unsaid, worked out from the tasks. Every interface reads files
// through this, so that they agree.
#pragma once

#include "compiler/program/anec_file.hpp"

#include <optional>

namespace ane::program {

struct AnecBinding {
    std::vector<uint32_t> ports; ///< The BAR of each output, and then of each input.
    AnecTables tables;           ///< Indexed by BAR, whatever the file did.
    uint32_t unit_shift = 0;     ///< Sizes count units of 1 << unit_shift bytes.
    Bytes weights;               ///< Part of the file.
    /// The first buffer that is too small for the payload, for its tensor or for the tasks.
    std::optional<uint32_t> short_bar;

    uint64_t bytes(uint32_t bar) const { return uint64_t{tables.units[bar]} << unit_shift; }
};

/// Works out the `unit_shift` if there is none. Throws InputError if the tasks cannot be decoded,
/// but they need not be ones that the driver accepts.
AnecBinding bind_anec(const AnecFile& file, std::optional<uint32_t> unit_shift = std::nullopt);

} // namespace ane::program
