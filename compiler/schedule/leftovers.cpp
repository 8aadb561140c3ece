// SPDX-License-Identifier: MIT
#include "compiler/schedule/leftovers.hpp"

#include "compiler/schedule/usage.hpp"
#include "compiler/support/arithmetic.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

namespace ane::schedule {

using namespace target;

namespace {

/// Copies by the position of the piece that they precede.
using Insertions = std::multimap<size_t, Piece>;

/// The part of a view that reaches `start` along the digit.
std::optional<View> tail_of(View view, const Digits& digits, size_t digit, int64_t start) {
    const Range range = digits.box_of(view)[digit];
    if (range.end <= start)
        return std::nullopt;
    std::optional<size_t> outermost;
    for (size_t axis = 0; axis < view.sizes.size(); ++axis)
        if (view.sizes[axis] > 1 && view.strides[axis] > 0 &&
            digits.digit_of(view.strides[axis]) == digit &&
            (!outermost || view.strides[axis] > view.strides[*outermost]))
            outermost = axis;
    if (!outermost)
        return view;
    const int64_t step = view.strides[*outermost] / digits.unit(digit);
    const int64_t span = range.size() - (view.sizes[*outermost] - 1) * step;
    const int64_t dead = std::max<int64_t>(0, start - range.start - span + step) / step;
    const int64_t skipped = align_down(dead, *outermost == Column ? column_alignment : 1);
    view.offset += skipped * view.strides[*outermost];
    view.sizes[*outermost] -= skipped;
    return view;
}

Piece copy_beside(const Piece& neighbour, View view, BufferId from, BufferId to) {
    Task copy = {.work = Copy{}, .sources = {view}, .result = view, .layer = neighbour.piece.layer};
    copy.sources[0].buffer = from;
    copy.result.buffer = to;
    return {neighbour.task, neighbour.band, std::move(copy)};
}

/// For each access, the lowest value of the digit that it or a later one reads.
std::vector<int64_t> lowest_read(const Accesses& accesses, const Digits& digits, size_t digit) {
    std::vector<int64_t> lowest(accesses.size() + 1, std::numeric_limits<int64_t>::max());
    for (size_t i = accesses.size(); i-- > 0;)
        lowest[i] = accesses[i].writes()
                        ? lowest[i + 1]
                        : std::min(lowest[i + 1], digits.box_of(accesses[i].view)[digit].start);
    return lowest;
}

void carry(std::span<Piece> pieces, const Accesses& accesses, Carried tensor, const Digits& digits,
           Banded& banded, Insertions& copies) {
    const std::vector<int64_t> lowest = lowest_read(accesses, digits, tensor.digit);
    BufferId current = tensor.buffer;
    std::vector<View> written;
    for (size_t i = 0; i < accesses.size(); ++i) {
        const size_t at = accesses[i].task;
        if (const size_t last = accesses[i - (i > 0)].task; pieces[last].band != pieces[at].band) {
            const BufferId aside = banded.clone(tensor.buffer);
            const BufferId next = banded.clone(tensor.buffer);
            for (const View& view : std::exchange(written, {}))
                if (const std::optional tail = tail_of(view, digits, tensor.digit, lowest[i]))
                    written.push_back(*tail);
            for (const View& view : written)
                copies.emplace(last + 1, copy_beside(pieces[last], view, current, aside));
            for (const View& view : written)
                copies.emplace(at, copy_beside(pieces[at], view, aside, next));
            current = next;
        }
        view_of(pieces[at].piece, accesses[i].operand).buffer = current;
        if (accesses[i].writes())
            written.push_back(accesses[i].view);
    }
}

} // namespace

std::vector<Piece> copy_leftovers(std::vector<Piece> pieces, std::span<const Carried> tensors,
                                  std::span<const Digits> digits, Banded& banded) {
    std::map<BufferId, Accesses> accesses;
    for (size_t index = 0; index < pieces.size(); ++index)
        for (const Operand operand : operands_of(pieces[index].piece))
            accesses[view_of(pieces[index].piece, operand).buffer].push_back(
                access_of(pieces[index].piece, index, operand));
    Insertions copies;
    for (const Carried& tensor : tensors)
        carry(pieces, accesses[tensor.buffer], tensor, digits[tensor.buffer], banded, copies);
    std::vector<Piece> all;
    auto copy = copies.begin();
    for (size_t index = 0; index < pieces.size(); ++index) {
        for (; copy != copies.end() && copy->first == index; ++copy)
            all.push_back(std::move(copy->second));
        all.push_back(std::move(pieces[index]));
    }
    return all;
}

} // namespace ane::schedule
