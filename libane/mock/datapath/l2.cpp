// SPDX-License-Identifier: MIT
#include "libane/mock/datapath/l2.hpp"

#include "libane/mock/datapath/elements.hpp"

namespace ane::mock {

namespace {

/// Calls `visit(index, extent)` for the rows in [first, end), counting through all planes.
template <typename Visit>
void for_each_row(const Operand& operand, size_t first, size_t end, const Visit& visit) {
    const Shape shape = operand.shape;
    const Layout layout = operand.l2;
    const size_t row_bytes = operand.row_bytes(), plane = first / shape.height;
    size_t group = plane / shape.channels, channel = plane % shape.channels,
           y = first % shape.height;
    for (size_t row = first; row < end; ++row) {
        const size_t address = layout.row_address(group, channel, y);
        visit(row, Extent{address, address + row_bytes});
        if (++y < shape.height)
            continue;
        y = 0;
        if (++channel < shape.channels)
            continue;
        channel = 0;
        ++group;
    }
}

template <typename Visit>
void share_rows(const Operand& operand, Workers& workers, const Visit& visit) {
    constexpr size_t cost_of_a_row = 32;
    workers.share(operand.shape.planes() * operand.shape.height,
                  cost_of_a_row + operand.shape.width,
                  [&](size_t first, size_t end) { for_each_row(operand, first, end, visit); });
}

/// Whether `count` units each have all their bytes. Only their count has that bit.
bool are_full(const uint8_t* valid_bytes, size_t count) {
    constexpr uint64_t full_word = ANE_L2_ALIGNMENT * 0x0101010101010101U;
    uint64_t common = full_word;
    for (; count >= sizeof common; count -= sizeof common) {
        uint64_t word = 0;
        std::memcpy(&word, valid_bytes + count - sizeof word, sizeof word);
        common &= word;
    }
    return common == full_word && std::all_of(valid_bytes, valid_bytes + count, [](uint8_t valid) {
               return valid == ANE_L2_ALIGNMENT;
           });
}

} // namespace

void L2::require_written(const Operand& operand, Extent row) const {
    const size_t first = row.begin / ANE_L2_ALIGNMENT, last = row.end / ANE_L2_ALIGNMENT;
    const size_t rest = row.end % ANE_L2_ALIGNMENT;
    if (are_full(&valid_bytes_[first], last - first) && (rest == 0 || valid_bytes_[last] >= rest))
        return;
    for (size_t at = row.begin; at < row.end; at += ANE_L2_ALIGNMENT)
        if (const size_t valid = valid_bytes_[at / ANE_L2_ALIGNMENT];
            valid < std::min<size_t>(row.end - at, ANE_L2_ALIGNMENT))
            refuse("{} reads L2 at {:#x}, where this job has left no data; {} is {:#x}",
                   operand.name, at + valid, operand.l2_field("base"), operand.l2.base);
}

void L2::read(const Operand& operand, bool allow_stale, Workers& workers, Tensor& into) const {
    into.reshape(operand.shape);
    share_rows(operand, workers, [&](size_t index, Extent row) {
        if (!allow_stale)
            require_written(operand, row);
        unpack_row(operand, &bytes_[row.begin], 1, into.data() + index * operand.shape.width);
    });
}

void L2::write(const Operand& operand, const Tensor& from, Workers& workers) {
    const size_t whole_units = operand.row_bytes() / ANE_L2_ALIGNMENT;
    const size_t rest = operand.row_bytes() % ANE_L2_ALIGNMENT;
    share_rows(operand, workers, [&](size_t index, Extent row) {
        uint8_t* valid = &valid_bytes_[row.begin / ANE_L2_ALIGNMENT];
        std::fill_n(valid, whole_units, ANE_L2_ALIGNMENT);
        if (rest != 0) {
            valid[whole_units] = rest;
            // A guess: like a DRAM write, this destroys the rest of its last unit.
            std::fill_n(&bytes_[row.end - rest], ANE_L2_ALIGNMENT, poison);
        }
        pack_row(operand, from.data() + index * operand.shape.width, 1, &bytes_[row.begin]);
    });
    const size_t end = operand.l2.end(operand.shape, operand.row_bytes());
    for (size_t block = operand.l2.base / block_bytes; block * block_bytes < end; ++block)
        written_[block] = true;
}

void L2::spoil(Extent extent) {
    for (size_t block = extent.begin / block_bytes; block * block_bytes < extent.end; ++block) {
        if (!written_[block])
            continue;
        const size_t begin = std::max(extent.begin, block * block_bytes);
        const size_t end = std::min(extent.end, (block + 1) * block_bytes);
        std::fill_n(&bytes_[begin], end - begin, poison);
        std::fill_n(&valid_bytes_[begin / ANE_L2_ALIGNMENT], (end - begin) / ANE_L2_ALIGNMENT, 0);
        written_[block] = end - begin < block_bytes;
    }
}

} // namespace ane::mock
