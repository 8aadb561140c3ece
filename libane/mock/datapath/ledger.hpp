// SPDX-License-Identifier: MIT
// A number for each unit of a memory, such as that of the task which last wrote it.
#pragma once

#include "libane/mock/datapath/task.hpp"

#include <vector>

namespace ane::mock {

template <size_t UnitBytes>
class Ledger {
public:
    /// Sets every entry to 0, in constant time.
    void clear() { ++era_; }

    void mark(Extent extent, uint32_t entry) {
        for_each_page(extent, [&](size_t index, size_t first, size_t end) {
            if (index >= pages_.size())
                pages_.resize(index + 1);
            Page& page = pages_[index];
            if (std::exchange(page.era, era_) != era_)
                page.entries.assign(page_units, 0);
            std::fill_n(&page.entries[first], end - first, entry);
        });
    }

    /// Calls `visit(entry, address)` at the start of each run of equal entries other than 0.
    template <typename Visit>
    void scan(Extent extent, const Visit& visit) const {
        for_each_page(extent, [&](size_t index, size_t first, size_t end) {
            if (index >= pages_.size() || pages_[index].era != era_)
                return;
            const uint32_t* entries = pages_[index].entries.data();
            // Most extents have one user, which a loop with no early exit sees in vectors.
            uint32_t differences = 0;
            for (size_t unit = first; unit < end; ++unit)
                differences |= entries[unit] ^ entries[first];
            for (size_t unit = first; unit < (differences != 0 ? end : first + 1); ++unit)
                if (entries[unit] != 0 && (unit == first || entries[unit] != entries[unit - 1]))
                    visit(entries[unit], (index * page_units + unit) * UnitBytes);
        });
    }

private:
    static constexpr size_t page_units = 4096;

    struct Page {
        uint64_t era = 0; ///< Unless it is the ledger's, the entries count as 0.
        std::vector<uint32_t> entries;
    };

    /// Calls `visit(page, first unit, end unit)`, with the units counted within the page.
    template <typename Visit>
    void for_each_page(Extent extent, const Visit& visit) const {
        const size_t end = divide_up(extent.end, UnitBytes);
        for (size_t unit = extent.begin / UnitBytes; unit < end;) {
            const size_t first = unit % page_units;
            const size_t count = std::min(end - unit, page_units - first);
            visit(unit / page_units, first, first + count);
            unit += count;
        }
    }

    uint64_t era_ = 1;
    std::vector<Page> pages_;
};

} // namespace ane::mock
