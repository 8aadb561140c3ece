// SPDX-License-Identifier: MIT
#include "compiler/schedule/digits.hpp"

#include "compiler/support/arithmetic.hpp"

#include <algorithm>

namespace ane::schedule {

using namespace target;

namespace {

bool stays_within(const View& view, int64_t unit) {
    int64_t reach = view.offset % unit;
    for (size_t axis = 0; axis < view.sizes.size(); ++axis)
        if (view.strides[axis] % unit != 0)
            reach += (view.sizes[axis] - 1) * view.strides[axis];
    return reach < unit;
}

} // namespace

bool meet(const Box& a, const Box& b) {
    for (size_t digit = 0; digit < max_digits; ++digit) {
        const int64_t unit = digit == 0 ? column_alignment : 1;
        if (align_up(a[digit].end, unit) <= b[digit].start ||
            align_up(b[digit].end, unit) <= a[digit].start)
            return false;
    }
    return true;
}

bool contains(const Box& outer, const Box& inner) {
    return std::ranges::equal(outer, inner, [](const Range& wide, const Range& narrow) {
        return wide.start <= narrow.start && narrow.end <= wide.end;
    });
}

Box hull(const Box& a, const Box& b) {
    Box both;
    std::ranges::transform(a, b, both.begin(), [](const Range& one, const Range& other) {
        return Range{std::min(one.start, other.start), std::max(one.end, other.end)};
    });
    return both;
}

Digits::Digits(std::span<const View> views) {
    std::set<int64_t> strides;
    for (const View& view : views) {
        if (view.interleave > 1) // its channel stride is only an average
            return;
        for (size_t axis = 0; axis < view.sizes.size(); ++axis)
            if (view.sizes[axis] > 1 && view.strides[axis] >= ANE_DMA_ALIGNMENT)
                strides.insert(view.strides[axis]);
    }
    for (const int64_t stride : strides) {
        const auto respects = [&](const View& view) { return stays_within(view, stride); };
        if (count_ < max_digits && std::ranges::all_of(views, respects))
            units_[count_++] = stride;
    }
}

size_t Digits::digit_of(int64_t stride) const {
    size_t digit = count_ - 1;
    while (digit > 0 && units_[digit] > stride)
        --digit;
    return digit;
}

Box Digits::box_of(const View& view) const {
    Box box;
    int64_t rest = view.offset;
    for (size_t digit = count_; digit-- > 0; rest %= units_[digit])
        box[digit] = {rest / units_[digit], rest / units_[digit] + 1};
    for (size_t axis = 0; axis < view.sizes.size(); ++axis) {
        const size_t digit = digit_of(view.strides[axis]);
        box[digit].end += (view.sizes[axis] - 1) * view.strides[axis] / units_[digit];
    }
    return box;
}

} // namespace ane::schedule
