// SPDX-License-Identifier: MIT
#include "libane/runtime/weight_sharing.hpp"

#include <algorithm>
#include <bitset>

namespace ane::runtime {
namespace {

constexpr int64_t absent = -1;
/// A program keeps the whole of a store alive, so it borrows none for less than this part of it.
constexpr int64_t least_part_borrowed = 8;
constexpr int64_t least_shared_elements = 1024;

std::vector<uint32_t> unused_bars(const program::Program& program) {
    std::bitset<ANE_BAR_COUNT> bound;
    for (const program::Entry& entry : program.entries)
        for (const program::Segment& segment : entry.segments)
            if (const auto* engine = std::get_if<program::EngineSegment>(&segment))
                for (const program::Binding& binding : engine->bindings)
                    bound.set(binding.bar);
    std::vector<uint32_t> unused;
    for (uint32_t bar = ANE_BAR_FIRST_IO; bar < ANE_BAR_COUNT; ++bar)
        if (!bound[bar])
            unused.push_back(bar);
    return unused;
}

Digest digest_of(const graph::Tensor& tensor) {
    Digest digest;
    digest.add(static_cast<uint64_t>(tensor.type));
    digest.add(tensor.shape);
    digest.add(tensor.floats);
    digest.add(tensor.integers);
    return digest;
}

/// What one store could do for the uses that have no home yet.
struct Offer {
    std::shared_ptr<const Buffer> buffer;
    std::vector<int64_t> offsets; ///< By piece.
    std::vector<size_t> uses;
    int64_t bytes = 0;
};

Offer offer_of(const WeightPool::Store& store, const program::WeightUses& found,
               std::span<const Digest> digests, std::span<const program::WeightHome> homes) {
    Offer offer = {store.buffer.lock()};
    for (const Digest& digest : digests) {
        const auto place = store.offsets.find(digest);
        offer.offsets.push_back(place == store.offsets.end() ? absent : place->second);
    }
    const auto is_there = [&](size_t piece) { return offer.offsets[piece] != absent; };
    std::vector<bool> counted(digests.size());
    for (size_t use = 0; use < homes.size(); ++use) {
        if (homes[use].offsets || !std::ranges::all_of(found.uses[use], is_there))
            continue;
        offer.uses.push_back(use);
        for (const size_t piece : found.uses[use]) {
            offer.bytes += counted[piece] ? 0 : found.pieces[piece].bytes;
            counted[piece] = true;
        }
    }
    return offer;
}

} // namespace

WeightSharing::WeightSharing(std::shared_ptr<Device> device, program::Program& program,
                             std::span<const std::byte> weights)
    : device_(std::move(device)), pool_(device_->weight_pool()), lock_(pool_.mutex),
      weights_(weights), found_(program::find_weight_uses(program, std::ssize(weights))),
      homes_(found_.uses.size()) {
    std::erase_if(pool_.stores, [](const auto& store) { return store.buffer.expired(); });
    std::erase_if(pool_.host_constants, [](const auto& each) { return each.second.expired(); });
    share_host_constants(program);
    for (const auto& [offset, bytes] : found_.pieces)
        digests_.emplace_back().add(weights.subspan(offset, bytes));
    for (const uint32_t bar : unused_bars(program))
        if (!borrow_best_store(bar))
            break;
    place_the_rest();
    program::move_weights(program, found_, homes_);
}

void WeightSharing::share_host_constants(program::Program& program) {
    for (program::Entry& entry : program.entries) {
        for (graph::Value& value : entry.values) {
            if (!value.constant || graph::element_count(value.shape) < least_shared_elements)
                continue;
            auto& known = pool_.host_constants[digest_of(*value.constant)];
            if (auto same = known.lock())
                value.constant = std::move(same);
            else
                known = value.constant;
        }
    }
}

bool WeightSharing::borrow_best_store(uint32_t bar) {
    Offer best;
    for (const WeightPool::Store& store : pool_.stores)
        if (Offer offer = offer_of(store, found_, digests_, homes_);
            offer.buffer && offer.bytes > best.bytes &&
            offer.bytes * least_part_borrowed >= store.bytes)
            best = std::move(offer);
    if (!best.buffer)
        return false;
    offsets_[bar] = std::move(best.offsets);
    for (const size_t use : best.uses)
        homes_[use] = {bar, &offsets_[bar]};
    borrowed_.push_back({bar, std::move(best.buffer)});
    return true;
}

void WeightSharing::place_the_rest() {
    std::vector<int64_t>& offsets = offsets_[ANE_BAR_CONSTANTS];
    offsets.assign(found_.pieces.size(), absent);
    for (size_t use = 0; use < homes_.size(); ++use) {
        if (homes_[use].offsets)
            continue;
        homes_[use] = {ANE_BAR_CONSTANTS, &offsets};
        for (const size_t piece : found_.uses[use]) {
            const auto [place, is_new] = own_.offsets.try_emplace(digests_[piece], own_.bytes);
            offsets[piece] = place->second;
            own_.bytes += is_new ? found_.pieces[piece].bytes : 0;
        }
    }
}

std::shared_ptr<const Buffer> WeightSharing::upload_the_rest() {
    const auto buffer = std::make_shared<const Buffer>(device_, own_.bytes);
    for (size_t piece = 0; const auto& [offset, bytes] : found_.pieces)
        if (const int64_t place = offsets_[ANE_BAR_CONSTANTS][piece++]; place != absent)
            std::ranges::copy(weights_.subspan(offset, bytes), buffer->data() + place);
    own_.buffer = buffer;
    pool_.stores.push_back(std::move(own_));
    return buffer;
}

} // namespace ane::runtime
