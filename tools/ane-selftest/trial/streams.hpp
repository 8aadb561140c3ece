// SPDX-License-Identifier: MIT
// Coefficient streams of seeded weights.
#pragma once

#include "tools/ane-selftest/trial/trial.hpp"

namespace ane::selftest {

/// Its padding keeps the size of the source, less the stride.
struct Kernel {
    uint32_t rows = 1, columns = 1;
    uint32_t row_stride = 1, column_stride = 1;
    uint32_t upsampling = 1; ///< Of columns.
    bool depthwise = false;
    Values weights = coarse(1);
    Values bias;              ///< None if empty.
    bool skips_zeros = false; ///< Otherwise a sparse stream stores them, as has worked on silicon.
    bool one_stream = false;  ///< All cores read the first one's.
    /// Where the task before has put the weights, with a plane for each core.
    std::optional<Tensor> computed;
    /// Unless they are fp16, `weights` gives the integers, or the indices into `palette`.
    enum class Storage { Fp16, Int8, Indexed } storage = {};
    Values palette; ///< Drawn for each core.
    uint32_t index_bits = 4;
    Values scales; ///< One for each channel. None if empty.
    bool always_dense = false;

    /// Apple's one dense stream with a stride is an upsampled single row.
    bool is_sparse() const {
        return !always_dense && (upsampling > 1 ? rows > 1 : row_stride * column_stride > 1);
    }
};

/// Gives the streams to `task`, whose common and NE blocks are complete.
void load_streams(Trial& trial, target::Descriptor& task, const Kernel& kernel,
                  const std::optional<ane_table>& table);

} // namespace ane::selftest
