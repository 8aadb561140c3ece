// SPDX-License-Identifier: MIT
#include "compiler/schedule/l2_tensors.hpp"

#include "compiler/schedule/survey.hpp"

#include <algorithm>
#include <map>

namespace ane::schedule {

using namespace target;

namespace {

/// Cuts the list wherever nothing written so far is touched again, as happens after each band of a
/// chained tensor.
std::vector<Accesses> independent_parts(const Accesses& accesses, const Digits& digits) {
    const std::vector<Box> boxes = boxes_of(accesses, digits);
    std::vector<bool> begins(accesses.size());
    for (size_t digit = 0; digit < digits.count() && accesses.size() > 2; ++digit) {
        const std::vector<Range> live = live_ranges(accesses, boxes, digit);
        for (size_t i = 1; i < live.size(); ++i)
            begins[i] = begins[i] || live[i - 1].end <= live[i].start;
    }
    std::vector<Accesses> parts(1);
    for (size_t i = 0; i < accesses.size(); ++i)
        (begins[i] && accesses[i].writes() ? parts.emplace_back() : parts.back())
            .push_back(accesses[i]);
    return parts;
}

std::vector<L2Tensor> find_tensors(Chain& chain, std::span<const Digits> digits) {
    std::vector<L2Tensor> tensors;
    const std::vector<Accesses> accesses = find_accesses(chain);
    for (BufferId whole = 0; whole < accesses.size(); ++whole) {
        if (chain.buffers[whole].kind != Buffer::Kind::Scratch ||
            !L2Layout::of(accesses[whole], digits[whole]))
            continue;
        std::vector<Accesses> parts = independent_parts(accesses[whole], digits[whole]);
        for (Accesses& part : parts) {
            const std::optional layout = L2Layout::of(part, digits[whole]);
            if (!layout)
                continue;
            const BufferId buffer =
                parts.size() == 1
                    ? whole
                    : chain.add_buffer(Buffer::Kind::Scratch, chain.buffers[whole].bytes);
            for (const Access& access : part)
                view_of(chain.tasks[access.task], access.operand).buffer = buffer;
            tensors.push_back({buffer, whole, part, *layout, layout->claims(part)});
        }
    }
    return tensors;
}

/// The layout with which the result can take the source's place, if there is one.
std::optional<L2Layout> layout_in_place(const Chain& chain, const L2Tensor& result,
                                        const L2Tensor& source) {
    const Access& write = result.accesses.front();
    const Access& read = source.accesses.back();
    const L2Layout& layout =
        result.layout.is_exchangeable_with(source.layout) ? source.layout : result.layout;
    if (layout.bytes() < large_tensor_bytes)
        return std::nullopt;
    const View written = layout.restate(write.view, 0);
    const View replaced = source.layout.restate(read.view, 0);
    const bool coincide = layout.bytes() == source.layout.bytes() &&
                          written.offset == replaced.offset && written.strides == replaced.strides;
    return coincide && can_overwrite(chain.tasks[write.task], read.operand) ? std::optional(layout)
                                                                            : std::nullopt;
}

} // namespace

// Of two sources the younger is overwritten, as short lifetimes are easier to place.
std::vector<Slot> find_slots(Chain& chain, std::span<const Digits> digits,
                             const std::vector<bool>& spilled) {
    std::vector<L2Tensor> tensors = find_tensors(chain, digits);
    std::ranges::stable_sort(tensors, {}, [](const L2Tensor& each) { return each.tasks().start; });
    std::vector<Slot> slots;
    std::multimap<size_t, size_t> slots_by_last_task;
    for (L2Tensor& tensor : tensors) {
        size_t slot = slots.size();
        const auto [first, last] = slots_by_last_task.equal_range(tensor.accesses.front().task);
        for (auto each = first; each != last; ++each) {
            const L2Tensor& source = slots[each->second].back();
            const std::optional layout = layout_in_place(chain, tensor, source);
            if (layout && spilled[tensor.whole] == spilled[source.whole]) {
                slot = each->second;
                tensor.layout = *layout;
                tensor.claims = layout->claims(tensor.accesses);
            }
        }
        slots_by_last_task.emplace(tensor.accesses.back().task, slot);
        (slot == slots.size() ? slots.emplace_back() : slots[slot]).push_back(std::move(tensor));
    }
    return slots;
}

} // namespace ane::schedule
