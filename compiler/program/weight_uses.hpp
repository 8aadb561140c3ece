// SPDX-License-Identifier: MIT
// Which parts of a program's weights its tasks read, so that those can be moved.
#pragma once

#include "compiler/program/program.hpp"

namespace ane::program {

struct WeightPiece {
    int64_t offset = 0;
    int64_t bytes = 0;
};

/// What one DMA engine of one task reads, through one BAR: indices into the pieces.
using WeightUse = std::vector<size_t>;

struct WeightUses {
    std::vector<WeightPiece> pieces; ///< Ascending. None overlaps another.
    std::vector<WeightUse> uses;
};

/// Throws InputError if a task reads beyond the weights.
WeightUses find_weight_uses(const Program& program, int64_t weight_bytes);

struct WeightHome {
    uint32_t bar = 0;
    const std::vector<int64_t>* offsets = nullptr; ///< By piece.
};

/// Rewrites the tasks, so that each use finds its pieces in its home.
void move_weights(Program& program, const WeightUses& found, std::span<const WeightHome> homes);

} // namespace ane::program
