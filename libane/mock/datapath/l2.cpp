// SPDX-License-Identifier: MIT
#include "libane/mock/datapath/l2.hpp"

#include "libane/mock/datapath/elements.hpp"

namespace ane::mock {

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
        written_[block] = end - begin < block_bytes;
    }
}

} // namespace ane::mock
