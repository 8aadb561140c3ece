// SPDX-License-Identifier: MIT
#include "compiler/schedule/residency.hpp"

#include "compiler/schedule/kept_sources.hpp"
#include "compiler/schedule/l2_layout.hpp"
#include "compiler/schedule/survey.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>
#include <utility>

namespace ane::schedule {

using namespace target;

namespace {

constexpr int most_shuffles = 8;
constexpr int most_rounds = 3;

struct Tensor {
    BufferId buffer;
    Accesses accesses;
    L2Layout layout;
    std::vector<Claim> claims;
    bool spilled;
};

/// Tensors that share one address, each made in place of the one before.
struct Slot {
    std::vector<const Tensor*> tensors;

    Range tasks() const {
        return {int64_t(tensors.front()->accesses.front().task),
                int64_t(tensors.back()->accesses.back().task) + 1};
    }
    int64_t bytes() const { return tensors.front()->layout.bytes(); }
};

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

/// Gives each part a buffer of its own.
std::vector<Tensor> find_tensors(Chain& chain, std::span<const Digits> digits,
                                 const std::vector<bool>& spilled) {
    std::vector<Tensor> tensors;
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
            tensors.push_back({buffer, part, *layout, layout->claims(part), spilled[whole]});
        }
    }
    return tensors;
}

bool can_replace(const Chain& chain, const Tensor& result, const Tensor& source) {
    const Access& write = result.accesses.front();
    const Access& read = source.accesses.back();
    if (result.spilled != source.spilled || result.layout.bytes() != source.layout.bytes() ||
        result.layout.bytes() < large_tensor_bytes ||
        !can_overwrite(chain.tasks[write.task], read.operand))
        return false;
    const View written = result.layout.restate(write.view, 0);
    const View replaced = source.layout.restate(read.view, 0);
    return written.offset == replaced.offset && written.strides == replaced.strides;
}

/// Of two sources the younger is overwritten, as short lifetimes are easier to place.
std::vector<Slot> share_in_place(const Chain& chain, std::vector<Tensor>& tensors) {
    std::ranges::stable_sort(tensors, {}, [](const Tensor& each) { return each.accesses[0].task; });
    std::vector<Slot> slots;
    std::multimap<size_t, size_t> slots_by_last_task;
    for (const Tensor& tensor : tensors) {
        size_t slot = slots.size();
        const auto [first, last] = slots_by_last_task.equal_range(tensor.accesses.front().task);
        for (auto each = first; each != last; ++each)
            if (can_replace(chain, tensor, *slots[each->second].tensors.back()))
                slot = each->second;
        (slot == slots.size() ? slots.emplace_back() : slots[slot]).tensors.push_back(&tensor);
        slots_by_last_task.emplace(tensor.accesses.back().task, slot);
    }
    return slots;
}

void set_kind(Chain& chain, const Slot& slot, Buffer::Kind kind) {
    for (const Tensor* tensor : slot.tensors)
        chain.buffers[tensor->buffer].kind = kind;
}

bool find_address(L2Placer& placer, const Slot& slot) {
    std::vector<BufferId> buffers;
    std::vector<Claim> claims;
    for (const Tensor* tensor : slot.tensors) {
        buffers.push_back(tensor->buffer);
        claims.insert(claims.end(), tensor->claims.begin(), tensor->claims.end());
    }
    std::ranges::sort(buffers);
    return placer.place(buffers, claims);
}

void move_in(Chain& chain, const Slot& slot) {
    for (const Tensor* tensor : slot.tensors) {
        chain.buffers[tensor->buffer].bytes = slot.bytes();
        for (const Access& access : tensor->accesses) {
            View& view = view_of(chain.tasks[access.task], access.operand);
            view = tensor->layout.restate(view, tensor->buffer);
        }
    }
}

/// Looks for an order in which every slot finds an address, by moving those that fail to the front.
/// Returns the fewest bytes of slots that have failed together, which it takes out of `slots`.
std::vector<Slot> shuffle_until_placed(L2Placer& placer, std::vector<Slot>& slots) {
    std::vector<Slot> best_placed, best_failed;
    int64_t fewest_bytes = std::numeric_limits<int64_t>::max();
    for (int shuffle = 0; shuffle < most_shuffles && fewest_bytes > 0; ++shuffle) {
        placer.start_over();
        std::vector<Slot> placed, failed;
        int64_t bytes = 0;
        for (const Slot& slot : slots) {
            const bool fits = find_address(placer, slot);
            (fits ? placed : failed).push_back(slot);
            bytes += fits ? 0 : slot.bytes();
        }
        slots = failed;
        slots.insert(slots.end(), placed.begin(), placed.end());
        if (bytes < fewest_bytes)
            std::tie(fewest_bytes, best_placed, best_failed) = std::tie(bytes, placed, failed);
    }
    slots = std::move(best_placed);
    return best_failed;
}

/// Places slots that count on each other: no task keeps room for the tiles of any of them. So when
/// some fail, the rest have to be placed again. Leaves in `slots` those that it has not placed.
L2Placer place_together(Chain& chain, std::vector<Slot>& slots) {
    std::vector<Slot> hopeful = std::exchange(slots, {});
    for (int round = 0; round < most_rounds; ++round) {
        for (const Slot& slot : hopeful)
            set_kind(chain, slot, Buffer::Kind::L2);
        L2Placer placer(chain);
        const std::vector<Slot> failed = shuffle_until_placed(placer, hopeful);
        if (failed.empty()) {
            for (const Slot& slot : hopeful)
                move_in(chain, slot);
            return placer;
        }
        slots.insert(slots.end(), failed.begin(), failed.end());
        for (const Slot& slot : failed)
            set_kind(chain, slot, Buffer::Kind::Scratch);
    }
    for (const Slot& slot : hopeful)
        set_kind(chain, slot, Buffer::Kind::Scratch);
    slots.insert(slots.begin(), hopeful.begin(), hopeful.end());
    return L2Placer(chain);
}

/// Into the room that is left. If the slot does not fit, some of its tensors may.
void place_alone(Chain& chain, L2Placer& placer, const Slot& slot) {
    set_kind(chain, slot, Buffer::Kind::L2);
    if (find_address(placer, slot)) {
        move_in(chain, slot);
        return;
    }
    set_kind(chain, slot, Buffer::Kind::Scratch);
    for (size_t i = 0; slot.tensors.size() > 1 && i < slot.tensors.size(); ++i)
        place_alone(chain, placer, {{slot.tensors[i]}});
}

} // namespace

std::vector<Range> keep_in_l2(Chain& chain, std::span<const Digits> digits,
                              const std::vector<bool>& spilled) {
    std::vector<Tensor> tensors = find_tensors(chain, digits, spilled);
    std::vector<Slot> slots = share_in_place(chain, tensors), planned, others;
    // A result that grows as a source dies has to lie below it, so the later goes first.
    std::ranges::reverse(slots);
    std::ranges::stable_sort(slots, std::greater(), &Slot::bytes);
    for (Slot& slot : slots)
        (slot.tensors[0]->spilled ? others : planned).push_back(std::move(slot));

    L2Placer placer = place_together(chain, planned);
    for (const std::vector<Slot>* rest : {&planned, &others})
        for (const Slot& slot : *rest)
            place_alone(chain, placer, slot);
    std::vector<Range> misses;
    for (const Tensor& tensor : tensors)
        if (!tensor.spilled && tensor.layout.bytes() >= large_tensor_bytes &&
            chain.buffers[tensor.buffer].kind != Buffer::Kind::L2)
            misses.push_back(Slot{{&tensor}}.tasks());
    keep_sources(chain, placer);
    placer.set_floors();
    return misses;
}

} // namespace ane::schedule
