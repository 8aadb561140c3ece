// SPDX-License-Identifier: MIT
// The 2 MiB scratchpad. It is byte-addressed: a reader need not use its writer's shape.
#pragma once

#include "libane/mock/datapath/task.hpp"

#include <bitset>
#include <vector>

namespace ane::mock {

/// Every access to L2 is one of these calls. Callers have checked that it is within bounds.
class L2 {
public:
    /// Throws Fault unless the job has written every byte of the operand, and none is lost.
    void require_written(const Operand& operand) const;
    void read(const Operand& operand, Tensor& into) const;
    void write(const Operand& operand, const Tensor& from);
    /// Replaces the contents with poison.
    void spoil(Extent extent);
    /// Leaves the contents, but as another job's.
    void disown() { std::ranges::fill(valid_bytes_, 0); }
    std::span<const std::byte> contents() const { return bytes_; }

private:
    static constexpr size_t block_bytes = 1024;

    std::vector<std::byte> bytes_ = std::vector<std::byte>(ANE_L2_BYTES, poison);
    /// How many bytes at the start of each unit are the job's own data.
    std::vector<uint8_t> valid_bytes_ = std::vector<uint8_t>(ANE_L2_BYTES / ANE_L2_ALIGNMENT);
    /// The blocks that may hold anything but poison, so that streaming tasks need not refill L2.
    std::bitset<ANE_L2_BYTES / block_bytes> written_;
};

/// Calls `visit(group, channel, y, extent)` for each row of an operand that lies whole in L2.
template <typename Visit>
void for_each_l2_row(const Operand& operand, const Visit& visit) {
    for (size_t group = 0; group < operand.shape.groups; ++group)
        for (size_t channel = 0; channel < operand.shape.channels; ++channel)
            for (size_t y = 0; y < operand.shape.height; ++y) {
                const size_t address = operand.l2.row_address(group, channel, y);
                visit(group, channel, y, Extent{address, address + operand.row_bytes()});
            }
}

} // namespace ane::mock
