// SPDX-License-Identifier: MIT
// The 2 MiB scratchpad. It is byte-addressed: a reader need not use its writer's shape.
#pragma once

#include "libane/mock/datapath/task.hpp"
#include "libane/mock/datapath/workers.hpp"

#include <bitset>
#include <vector>

namespace ane::mock {

/// Every access to L2 is one of these calls. Callers have checked that it is within bounds.
class L2 {
public:
    /// Throws Fault unless the job has written every byte of the operand and none is lost, or stale
    /// data is allowed.
    void read(const Operand& operand, bool allow_stale, Workers& workers, Tensor& into) const;
    /// No two of the operand's rows share a unit.
    void write(const Operand& operand, const Tensor& from, Workers& workers);
    /// Replaces the contents with poison.
    void spoil(Extent extent);
    /// Leaves the contents, but as another job's.
    void disown() { std::ranges::fill(valid_bytes_, 0); }
    std::span<const std::byte> contents() const { return bytes_; }

private:
    static constexpr size_t block_bytes = 1024;

    void require_written(const Operand& operand, Extent row) const;

    std::vector<std::byte> bytes_ = std::vector<std::byte>(ANE_L2_BYTES, poison);
    /// How many bytes at the start of each unit are the job's own data.
    std::vector<uint8_t> valid_bytes_ = std::vector<uint8_t>(ANE_L2_BYTES / ANE_L2_ALIGNMENT);
    /// The blocks that may hold anything but poison, so that streaming tasks need not refill L2.
    std::bitset<ANE_L2_BYTES / block_bytes> written_;
};

} // namespace ane::mock
