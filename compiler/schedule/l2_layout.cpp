// SPDX-License-Identifier: MIT
#include "compiler/schedule/l2_layout.hpp"

#include "compiler/support/arithmetic.hpp"
#include "compiler/target/tiling.hpp"

#include <algorithm>
#include <numeric>

namespace ane::schedule {

using namespace target;

namespace {

/// From the innermost, as in Apple's programs.
int rank_of(Axis axis) {
    constexpr std::array order = {Column, Channel, Group, Row, Batch};
    return int(std::ranges::find(order, axis) - order.begin());
}

int64_t volume(const Access& access) {
    const PerAxis& sizes = access.view.sizes;
    return std::reduce(sizes.begin(), sizes.end(), int64_t{1}, std::multiplies());
}

std::optional<Box> written_box(const Accesses& accesses, std::span<const Box> boxes) {
    std::optional<Box> written;
    for (size_t i = 0; i < accesses.size(); ++i) {
        if (accesses[i].operand == Kernel || accesses[i].view.interleave > 1)
            return std::nullopt;
        if (accesses[i].writes())
            written = hull(written.value_or(boxes[i]), boxes[i]);
        else if (!written || !contains(*written, boxes[i]))
            return std::nullopt;
    }
    return written;
}

} // namespace

std::optional<L2Layout> L2Layout::of(const Accesses& accesses, const Digits& digits) {
    const std::vector<Box> boxes = boxes_of(accesses, digits);
    const std::optional box = written_box(accesses, boxes);
    if (!box)
        return std::nullopt;
    L2Layout best(digits, *box);
    const Roles roles = best.roles_in(accesses);
    best.arrange(roles, 0, 0);
    const int64_t worthwhile = best.bytes_ - best.bytes_ / 8;
    for (size_t digit = 1; digit < digits.count() && accesses.size() > 2; ++digit) {
        const std::vector<Range> live = live_ranges(accesses, boxes, digit);
        L2Layout ring = best;
        ring.arrange(roles, digit, std::ranges::max(live, {}, &Range::size).size());
        if (ring.bytes_ < std::min(best.bytes_, worthwhile))
            best = ring;
    }
    return best;
}

/// The largest write decides, and others speak for the digits that it does not run along.
L2Layout::Roles L2Layout::roles_in(const Accesses& accesses) const {
    Roles roles;
    std::array<std::pair<bool, int64_t>, max_digits> weights = {};
    for (const Access& access : accesses) {
        const std::pair weight = {access.writes(), volume(access)};
        for (const Axis axis : {Channel, Group, Row, Batch}) {
            const size_t digit = digits_.digit_of(access.view.strides[axis]);
            const PerAxis& sizes = access.view.sizes;
            if (sizes[axis] == 1)
                continue;
            Role& role = roles[digit];
            if (weight > weights[digit]) {
                weights[digit] = weight;
                role = {axis, sizes, role.lines};
            }
            if (axis == (access.transposed ? Channel : Row))
                role.lines = std::max(role.lines, axis == Row ? rows_at_once(sizes) : sizes[axis]);
        }
    }
    return roles;
}

void L2Layout::arrange(const Roles& roles, size_t ring, int64_t window) {
    std::vector<size_t> order(digits_.count() - 1);
    std::iota(order.begin(), order.end(), 1);
    std::ranges::stable_sort(
        order, {}, [&](size_t digit) { return digit == ring ? 0 : rank_of(roles[digit].axis); });
    bytes_ = row_bytes();
    moving_digit_ = ring;
    is_ring_ = ring != 0;
    for (const size_t digit : order) {
        const int64_t steps = digit == ring ? window : box_[digit].size();
        const Role& role = roles[digit];
        strides_[digit] =
            steps > 1 ? padded_stride(bytes_, role.axis, role.sizes, role.lines) : bytes_;
        bytes_ = steps * strides_[digit];
        if (ring == 0 && steps > 1)
            moving_digit_ = digit;
    }
    if (ring != 0)
        bytes_ += (box_[ring].size() - window) * strides_[ring];
}

int64_t L2Layout::row_bytes() const {
    return align_up(box_[0].size() * element_bytes, ANE_L2_ALIGNMENT);
}

std::vector<Claim> L2Layout::claims(const Accesses& accesses) const {
    const std::vector live = live_ranges(accesses, boxes_of(accesses, digits_), moving_digit_);
    const Range all = box_[moving_digit_];
    const int64_t stride = moving_digit_ == 0 ? 0 : strides_[moving_digit_];
    std::vector<Claim> claims;
    const auto claim = [&](Range tasks, Range steps) {
        const Range bytes = {(steps.start - all.start) * stride,
                             bytes_ - (all.end - steps.end) * stride};
        if (!claims.empty() && claims.back().bytes == bytes)
            claims.back().tasks.end = tasks.end;
        else if (tasks.size() > 0 && bytes.size() > 0)
            claims.push_back({tasks, bytes});
    };
    for (size_t i = 0; i < accesses.size(); ++i) {
        const auto task = int64_t(accesses[i].task);
        if (i > 0 && task > int64_t(accesses[i - 1].task) + 1)
            claim({int64_t(accesses[i - 1].task) + 1, task}, {live[i].start, live[i - 1].end});
        claim({task, task + 1}, live[i]);
    }
    return claims;
}

bool L2Layout::is_exchangeable_with(const L2Layout& other) const {
    return !is_ring_ && !other.is_ring_ && digits_ == other.digits_ && box_ == other.box_;
}

View L2Layout::restate(const View& view, BufferId l2) const {
    View moved = {l2, 0, view.sizes};
    const Box box = digits_.box_of(view);
    for (size_t digit = 0; digit < digits_.count(); ++digit)
        moved.offset += (box[digit].start - box_[digit].start) * strides_[digit];
    for (size_t axis = 0; axis < view.sizes.size(); ++axis) {
        const size_t digit = digits_.digit_of(view.strides[axis]);
        if (view.sizes[axis] > 1)
            moved.strides[axis] = view.strides[axis] / digits_.unit(digit) * strides_[digit];
    }
    return moved;
}

} // namespace ane::schedule
