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
    std::span<const Tap> taps() const { return taps_; }
    /// From channel `plane` on, counting through the groups.
    const float* values(size_t plane) const { return values_.data() + plane * channel_size_; }
    const float* peaks(size_t plane) const { return peaks_.data() + plane; }

private:
    void measure(const Task& task);
    void list_taps(const Task& task);
    void pad_channel(const Task& task, const Half* plane, Half* padded) const;

    size_t pitch_ = 0, rows_ = 0, positions_ = 0, phase_size_ = 0, channel_size_ = 0;
    std::vector<Tap> taps_;
    Buffer<float> values_, peaks_;
};

} // namespace ane::mock
