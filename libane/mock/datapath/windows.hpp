// SPDX-License-Identifier: MIT
// A convolution's source, arranged so that every tap reads consecutive values.
//
// Each channel is padded and split into one plane for each phase of the stride. Output (y, x) is
// then position y * pitch + x, and a tap is a fixed offset from it. The few positions between the
// end of a row and the pitch are computed and thrown away.
#pragma once

#include "libane/mock/datapath/mac_array.hpp"
#include "libane/mock/datapath/task.hpp"
#include "libane/mock/datapath/workers.hpp"

#include <vector>

namespace ane::mock {

class Windows {
public:
    void arrange(const Task& task, const Tensor& source, Workers& workers);

    size_t pitch() const { return pitch_; }
    size_t positions() const { return positions_; }
    /// In the order of the weights, which is taken to be that of the additions (a guess).
    std::span<const uint32_t> taps() const { return taps_; }
    /// From channel `plane` on, counting through the groups.
    const float* values(size_t plane) const { return values_.data() + plane * channel_size_; }
    const float* peaks(size_t plane) const { return peaks_.data() + plane * channel_taps_; }
    /// As MacBlock has them, from a position that begins a span. Null if they would not pay.
    const Exponents* exponents(size_t group, size_t position) const {
        return spans_ == 0
                   ? nullptr
                   : exponents_.data() + (group * spans_ + position / mac_span) * taps_.size();
    }

private:
    void measure(const Task& task);
    void list_taps(const Task& task);
    void pad_channel(const Task& task, const Half* plane, Half* padded) const;
    void list_exponents(const Task& task, Workers& workers);

    size_t pitch_ = 0, rows_ = 0, positions_ = 0, phase_size_ = 0, channel_size_ = 0,
           channel_taps_ = 0;
    std::vector<uint32_t> taps_;
    Buffer<float> values_;
    Buffer<float> peaks_; ///< Each channel's, once for each of its taps.
    size_t spans_ = 0;
    Buffer<Exponents> classes_, exponents_; ///< Of each value, and of each tap at each span.
};

} // namespace ane::mock
