// SPDX-License-Identifier: MIT
// The cores' tables, and their weights, scales and biases sorted by filter.
#pragma once

#include "libane/mock/datapath/kernel_memory.hpp"
#include "libane/mock/datapath/table.hpp"

namespace ane::mock {

/// A filter makes one result at each position. They are numbered by channel, then by subpixel row
/// and column. A filter's weights are in the stream's order of taps.
class Coefficients {
public:
    // Both throw Fault if a stream is off, too short or malformed.
    void load_tables(const Task& task, const KernelMemories& memories);
    void load_filters(const Task& task, const KernelMemories& memories, Workers& workers);

    const Half* weights(size_t group, size_t filter) const {
        return weights_.data() + index(group, filter) * taps_;
    }
    Half scale(size_t group, size_t filter) const { return scales_.data()[index(group, filter)]; }
    Half bias(size_t group, size_t filter) const { return biases_.data()[index(group, filter)]; }
    /// The table of the core that has `channel`. Only for a task that uses tables.
    const Table& table(size_t channel) const { return *tables_[core_of_channel_.data()[channel]]; }

private:
    size_t index(size_t group, size_t filter) const {
        return (stored_groups_ > 1 ? group * filters_ : 0) + filter;
    }

    size_t stored_groups_ = 0, filters_ = 0, taps_ = 0;
    Buffer<Half> weights_, scales_, biases_;
    Buffer<uint8_t> core_of_channel_;
    std::array<const Table*, ANE_CORE_COUNT> tables_{};
    TableCache table_cache_;
};

} // namespace ane::mock
