// SPDX-License-Identifier: MIT
#include "compiler/schedule/residency.hpp"

#include "compiler/schedule/cut.hpp"
#include "compiler/schedule/kept_sources.hpp"
#include "compiler/schedule/l2_tensors.hpp"
#include "compiler/schedule/packing.hpp"
#include "compiler/schedule/survey.hpp"
#include "compiler/schedule/temporaries.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ane::schedule {

using namespace target;

namespace {

constexpr int most_rounds = 6;

Parcel parcel_of(std::span<const L2Tensor> tensors) {
    Parcel parcel;
    for (const L2Tensor& tensor : tensors) {
        parcel.claims.insert(parcel.claims.end(), tensor.claims.begin(), tensor.claims.end());
        for (const Access& access : tensor.accesses)
            parcel.worth += double(packed_bytes(access.view.sizes));
    }
    parcel.urgency = double(tensors.front().layout.bytes() * parcel.tasks().size());
    return parcel;
}

class Placer {
public:
    Placer(Chain& chain, std::span<const Slot> slots)
        : chain_(chain), slots_(slots), tiles_(chain.tasks.size()), space_(0) {
        std::ranges::transform(slots, std::back_inserter(parcels_), parcel_of);
    }

    /// No task keeps room for the tiles of these slots. So when some get no address, the rest have
    /// to be placed again.
    void place_together(std::vector<size_t> hopeful) {
        for (int round = 1; !try_to_pack(hopeful, round); ++round)
            std::erase_if(hopeful, [&](size_t slot) {
                const bool gives_up = !parcels_[slot].address || round >= most_rounds;
                if (gives_up) {
                    parcels_[slot].address.reset();
                    set_kind(slot, Buffer::Kind::Scratch);
                }
                return gives_up;
            });
        for (const size_t slot : hopeful)
            move_in(slots_[slot], parcels_[slot].address.value_or(0));
    }

    /// Puts the other slots, or single tensors of them, where room is left.
    void place_the_rest() {
        std::vector<size_t> rest;
        for (size_t slot = 0; slot < slots_.size(); ++slot)
            if (!parcels_[slot].address)
                rest.push_back(slot);
        std::ranges::stable_sort(rest, std::greater(),
                                 [&](size_t slot) { return parcels_[slot].worth; });
        for (const size_t slot : rest)
            if (!try_to_move_in(slots_[slot]) && slots_[slot].size() > 1)
                for (const L2Tensor& tensor : slots_[slot])
                    try_to_move_in({&tensor, 1});
        keep_sources(chain_, space_);
    }

    void hand_gaps_to_tasks() {
        for (size_t index = 0; index < tiles_.size(); ++index) {
            const Parcel& tiles = tiles_[index];
            const int64_t start = tiles.address.value_or(0);
            const int64_t bytes = tiles.claims.empty() ? 0 : tiles.claims[0].bytes.end;
            const Range gap = space_.widest_gap(index, {start, start + bytes});
            chain_.tasks[index].l2_floor = gap.start;
            chain_.tasks[index].l2_ceiling = gap.end;
        }
    }

    /// Of the life of each large tensor that has stayed in DRAM, the fullest part.
    std::vector<size_t> crowded_tasks(std::span<const size_t> planned) const {
        const std::vector<int64_t> load = load_of(planned);
        std::vector<size_t> crowded;
        for (const size_t slot : planned) {
            for (const L2Tensor& tensor : slots_[slot]) {
                if (tensor.layout.bytes() < large_tensor_bytes ||
                    chain_.buffers[tensor.buffer].kind == Buffer::Kind::L2)
                    continue;
                const auto [first, end] = tensor.tasks();
                const int64_t peak = *std::max_element(load.begin() + first, load.begin() + end);
                for (int64_t task = first; task < end; ++task)
                    if (load[task] >= peak - large_tensor_bytes)
                        crowded.push_back(task);
            }
        }
        return crowded;
    }

private:
    /// The bytes that these slots claim during each task.
    std::vector<int64_t> load_of(std::span<const size_t> slots) const {
        std::vector<int64_t> load(tiles_.size() + 1);
        for (const size_t slot : slots) {
            int64_t claimed_until = 0; // a result in place shares a task with its source
            for (const Claim& claim : parcels_[slot].claims) {
                load[std::max(claim.tasks.start, claimed_until)] += claim.bytes.size();
                claimed_until = std::max(claim.tasks.end, claimed_until);
                load[claimed_until] -= claim.bytes.size();
            }
        }
        std::partial_sum(load.begin(), load.end(), load.begin());
        return load;
    }

    void set_kind(size_t slot, Buffer::Kind kind) {
        for (const L2Tensor& tensor : slots_[slot])
            chain_.buffers[tensor.buffer].kind = kind;
    }

    /// Tiles go before all else once a round has had no room for them.
    void reserve_tiles(size_t index, bool is_first_round) {
        Parcel& tiles = tiles_[index];
        const bool has_failed = !is_first_round && !tiles.claims.empty() && !tiles.address;
        const int64_t bytes = room_needed(chain_, chain_.tasks[index]);
        tiles.claims.clear();
        if (bytes > 0)
            tiles.claims.push_back({{int64_t(index), int64_t(index) + 1}, {0, bytes}});
        tiles.worth = 4.0 * ANE_L2_BYTES;
        tiles.urgency = has_failed ? HUGE_VAL : std::max(tiles.urgency, double(bytes));
    }

    bool try_to_pack(std::span<const size_t> slots, int round) {
        std::vector<Parcel*> parcels;
        // A result that grows as a source dies has to lie below it, so of equals the later is
        // first.
        for (auto slot = slots.rbegin(); slot != slots.rend(); ++slot) {
            set_kind(*slot, Buffer::Kind::L2);
            parcels.push_back(&parcels_[*slot]);
        }
        for (size_t index = 0; index < tiles_.size(); ++index) {
            reserve_tiles(index, round == 1);
            if (!tiles_[index].claims.empty())
                parcels.push_back(&tiles_[index]);
        }
        space_ = pack(parcels, tiles_.size());
        return std::ranges::all_of(parcels, [](Parcel* each) { return each->address.has_value(); });
    }

    bool try_to_move_in(std::span<const L2Tensor> tensors) {
        const std::optional address = space_.take(parcel_of(tensors).claims);
        if (address)
            move_in(tensors, *address);
        return address.has_value();
    }

    void move_in(std::span<const L2Tensor> tensors, int64_t address) {
        for (const L2Tensor& tensor : tensors) {
            chain_.buffers[tensor.buffer] = {
                .kind = Buffer::Kind::L2, .bytes = tensor.layout.bytes(), .address = address};
            for (const Access& access : tensor.accesses) {
                View& view = view_of(chain_.tasks[access.task], access.operand);
                view = tensor.layout.restate(view, tensor.buffer);
            }
        }
    }

    Chain& chain_;
    std::span<const Slot> slots_;
    std::vector<Parcel> parcels_; ///< Of each slot.
    std::vector<Parcel> tiles_;   ///< Of each task.
    L2Space space_;
};

} // namespace

std::vector<size_t> keep_in_l2(Chain& chain, std::span<const Digits> digits,
                               const std::vector<bool>& spilled) {
    const std::vector<Slot> slots = find_slots(chain, digits, spilled);
    std::vector<size_t> planned;
    for (size_t slot = 0; slot < slots.size(); ++slot)
        if (!spilled[slots[slot][0].whole])
            planned.push_back(slot);
    Placer placer(chain, slots);
    placer.place_together(planned);
    placer.place_the_rest();
    placer.hand_gaps_to_tasks();
    return placer.crowded_tasks(planned);
}

} // namespace ane::schedule
