// SPDX-License-Identifier: MIT
#include "libane/mock/datapath/l2.hpp"

#include "libane/mock/datapath/elements.hpp"

namespace ane::mock {

void L2::require_written(const Operand& operand) const {
    for_each_l2_row(operand, [&](size_t, size_t, size_t, Extent row) {
        for (size_t at = row.begin; at < row.end; at += ANE_L2_ALIGNMENT) {
            const size_t valid = valid_bytes_[at / ANE_L2_ALIGNMENT];
            if (valid < std::min<size_t>(row.end - at, ANE_L2_ALIGNMENT)) [[unlikely]]
                refuse("{} reads L2 at {:#x}, where this job has left no data; {} is {:#x}",
                       operand.name, at + valid, operand.l2_field("base"), operand.l2.base);
        }
    });
}

void L2::read(const Operand& operand, Tensor& into) const {
    into.reshape(operand.shape);
    for_each_l2_row(operand, [&](size_t group, size_t channel, size_t y, Extent row) {
        unpack_row(operand, &bytes_[row.begin], 1, into.row(group, channel, y));
    });
}

void L2::write(const Operand& operand, const Tensor& from) {
    for_each_l2_row(operand, [&](size_t group, size_t channel, size_t y, Extent row) {
        // A guess: like a DRAM write, this destroys the rest of its last unit.
        std::fill_n(&bytes_[align_up(row.end, ANE_L2_ALIGNMENT) - ANE_L2_ALIGNMENT],
                    ANE_L2_ALIGNMENT, poison);
        pack_row(operand, from.row(group, channel, y), 1, &bytes_[row.begin]);
        for (size_t at = row.begin; at < row.end; at += ANE_L2_ALIGNMENT)
            valid_bytes_[at / ANE_L2_ALIGNMENT] = std::min<size_t>(row.end - at, ANE_L2_ALIGNMENT);
        for (size_t block = row.begin / block_bytes; block * block_bytes < row.end; ++block)
            written_[block] = true;
    });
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
