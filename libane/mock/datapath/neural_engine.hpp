// SPDX-License-Identifier: MIT
// The 16 cores: convolution, copy and channel maximum.
#pragma once

#include "libane/mock/datapath/coefficients.hpp"
#include "libane/mock/datapath/output_stage.hpp"
#include "libane/mock/datapath/overflow.hpp"
#include "libane/mock/datapath/pixel_sums.hpp"
#include "libane/mock/datapath/windows.hpp"

namespace ane::mock {

class NeuralEngine {
public:
    /// `result` has the task's output shape already.
    void run(const Task& task, const KernelMemories& memories, const Tensor& source,
             Workers& workers, Tensor& result, OverflowFlags& flags);

private:
    /// Some filters of one group, at a run of positions.
    struct Piece {
        size_t group, first_filter, filters, first_position, positions;
    };

    OutputStage output_stage(const Task& task, size_t channel) const;
    void take_maxima(const Task& task, const Tensor& source, Workers& workers, Tensor& result,
                     OverflowFlags& flags) const;
    bool try_few_pixels(const Task& task, const KernelMemories& memories, const Tensor& source,
                        Workers& workers, Tensor& result, OverflowFlags& flags);
    void finish_pixel(const Task& task, const Ocg& ocg, double* sums, Half* first_result,
                      OverflowFlags& flags) const;
    void convolve(const Task& task, Workers& workers, Tensor& result, OverflowFlags& flags) const;
    void convolve_piece(const Task& task, const Piece& piece, Tensor& result,
                        OverflowFlags& flags) const;
    bool has_result_among(const Task& task, const Piece& piece, const Overflows& marks) const;
    void place(const Task& task, const Piece& piece, size_t filter, const Half* values,
               Tensor& result) const;

    Coefficients coefficients_;
    Windows windows_;
    std::vector<Pixel> pixels_;
};

} // namespace ane::mock
