// SPDX-License-Identifier: MIT
// Runs consecutive tasks band by band, each as far as the later ones need and no further.
#pragma once

#include "compiler/schedule/digits.hpp"

namespace ane::schedule {

/// A tensor of which a band leaves rows to later ones.
struct Carried {
    target::BufferId buffer = 0;
    size_t digit = 0;

    bool operator==(const Carried&) const = default;
};

struct Partition {
    size_t first_task = 0;
    /// For each task. One without an axis runs at once, when another first needs it.
    std::vector<std::optional<target::Axis>> axes;
    int64_t bands = 1;
    // As shares of the axis: a band, and how much the first band of the last tasks falls short.
    double share = 1;
    double lead = 0;
    std::vector<Carried> copied; ///< Any others become rings.

    bool operator==(const Partition&) const = default;
};

struct Piece {
    size_t task; ///< The position of the task that it is a part of.
    int64_t band;
    target::Task piece;
};

struct Banded {
    std::vector<Piece> pieces;
    /// For each buffer, old or new, the old one whose form it has.
    std::vector<target::BufferId> originals;

    target::BufferId clone(target::BufferId buffer) {
        originals.push_back(buffer);
        return static_cast<target::BufferId>(originals.size() - 1);
    }
};

/// All the tasks, with those of each partition cut and interleaved. The results are the same
/// whatever the partitions are: only how little is alive at once depends on them.
Banded run_in_bands(const target::Chain& chain, std::span<const Digits> digits,
                    std::span<const Partition> partitions);

} // namespace ane::schedule
