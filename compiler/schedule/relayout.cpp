// SPDX-License-Identifier: MIT
#include "compiler/schedule/relayout.hpp"

#include "compiler/target/tiling.hpp"

#include <algorithm>

namespace ane::schedule {

using namespace target;

Relayout::Relayout(const View& whole, BufferId l2) : origin_(whole.offset), l2_(l2) {
    const PerAxis strides = l2_strides(whole.sizes);
    std::vector<Digit> axes;
    for (size_t axis = 0; axis < strides.size(); ++axis)
        if (whole.sizes[axis] > 1)
            axes.push_back({whole.sizes[axis], whole.strides[axis], strides[axis]});
    std::ranges::sort(axes, std::greater(), &Digit::dram_stride);
    for (Digit digit : axes) {
        if (!digits_.empty() && digits_.back().dram_stride == digit.size * digit.dram_stride &&
            digits_.back().l2_stride == digit.size * digit.l2_stride) {
            digit.size *= digits_.back().size;
            digits_.pop_back();
        }
        digits_.push_back(digit);
    }
}

std::optional<int64_t> Relayout::convert(int64_t distance, int64_t times,
                                         std::vector<int64_t>& room) const {
    int64_t converted = 0;
    for (size_t i = 0; i < digits_.size(); ++i) {
        const int64_t steps = distance / digits_[i].dram_stride;
        room[i] -= steps * times;
        if (steps < 0 || room[i] <= 0)
            return std::nullopt;
        distance -= steps * digits_[i].dram_stride;
        converted += steps * digits_[i].l2_stride;
    }
    return distance == 0 ? std::optional(converted) : std::nullopt;
}

std::optional<View> Relayout::operator()(const View& view) const {
    std::vector<int64_t> room(digits_.size());
    std::ranges::transform(digits_, room.begin(), &Digit::size);
    const std::optional offset = convert(view.offset - origin_, 1, room);
    if (!offset || view.interleave != 1)
        return std::nullopt;
    View moved = {l2_, *offset, view.sizes};
    for (size_t axis = 0; axis < view.sizes.size(); ++axis) {
        if (view.sizes[axis] == 1)
            continue;
        const std::optional stride = convert(view.strides[axis], view.sizes[axis] - 1, room);
        if (!stride)
            return std::nullopt;
        moved.strides[axis] = *stride;
    }
    return moved;
}

} // namespace ane::schedule
