// SPDX-License-Identifier: MIT
// Descriptors name no tensors, and a ring or a concatenation is written and read in pieces that do
// not match. So each 16 bytes of L2 remember the task that wrote them.
#include "tools/ane-dump/l2_use.hpp"

#include "compiler/support/arithmetic.hpp"
#include "compiler/target/footprint.hpp"

#include <algorithm>
#include <map>

namespace ane::cli {
namespace {

using target::L2Region;

constexpr int64_t granule = ANE_L2_ALIGNMENT;
constexpr int64_t granule_count = ANE_L2_BYTES / granule;
constexpr int64_t granules_per_block = l2_block_bytes / granule;

template <typename Visit>
void for_each_granule(const L2Region& region, const Visit& visit) {
    const auto span = [&](int64_t address, int64_t bytes) {
        const int64_t end = std::min(ceil_div(address + bytes, granule), granule_count);
        for (int64_t index = address / granule; index < end; ++index)
            visit(index);
    };
    const target::Surface& surface = region.surface;
    if (surface.elements() == 0)
        return;
    // One that overlaps itself, or comes from a damaged file, could take any time to walk.
    if (double(surface.groups * surface.channels) * double(surface.rows) *
            double(ceil_div(surface.row_bytes(), granule)) >
        granule_count)
        return span(region.base, region.end - region.base);
    for (int64_t group = 0; group < surface.groups; ++group)
        for (int64_t row = 0; row < surface.rows; ++row)
            for (int64_t channel = 0; channel < surface.channels; ++channel)
                span(region.base + group * region.group_stride + row * region.row_stride +
                         channel * region.channel_stride,
                     surface.row_bytes());
}

class Follower {
public:
    void follow(size_t task, const L2Region& region) {
        if (region.use == L2Region::Use::Streamed) {
            const int64_t end = std::min<int64_t>(region.end, ANE_L2_BYTES);
            if (end > region.base)
                buffers_.push_back({task, task, region.base, end, true});
            return;
        }
        Piece previous = {nobody, 0};
        for_each_granule(region, [&](int64_t index) {
            if (region.use != L2Region::Use::Read)
                writer_[index] = task;
            const Piece piece = {writer_[index], index / granules_per_block};
            if (piece.first != nobody && piece != previous)
                last_user_[previous = piece] = task;
        });
    }

    std::vector<Tenancy> tenancies(const Timeline& timeline) const {
        std::vector<Tenancy> blocks = by_layer(timeline);
        const auto times = [](const Tenancy& each) {
            return std::pair(each.first_task, each.last_task);
        };
        std::ranges::stable_sort(blocks, {}, times);
        std::vector<Tenancy> all;
        for (const Tenancy& block : blocks) {
            if (!all.empty() && times(all.back()) == times(block) && all.back().end == block.begin)
                all.back().end = block.end;
            else
                all.push_back(block);
        }
        all.insert(all.begin(), buffers_.begin(), buffers_.end());
        return all;
    }

private:
    /// What one task wrote within one block.
    using Piece = std::pair<size_t, int64_t>;
    static constexpr size_t nobody = SIZE_MAX;

    /// The passes of a layer fill a block together, and become one tenancy of it.
    std::vector<Tenancy> by_layer(const Timeline& timeline) const {
        std::vector<Tenancy> blocks;
        std::map<std::pair<size_t, int64_t>, size_t> latest;
        for (const auto& [piece, last] : last_user_) {
            const auto [first, block] = piece;
            const auto [found, is_new] = latest.try_emplace({timeline.tasks[first].layer, block});
            size_t& index = found->second;
            if (is_new || blocks[index].last_task < first) {
                index = blocks.size();
                blocks.push_back(
                    {first, last, block * l2_block_bytes, (block + 1) * l2_block_bytes});
            }
            blocks[index].last_task = std::max(blocks[index].last_task, last);
        }
        return blocks;
    }

    std::vector<size_t> writer_ = std::vector<size_t>(granule_count, nobody);
    std::map<Piece, size_t> last_user_;
    std::vector<Tenancy> buffers_;
};

} // namespace

std::vector<Tenancy> l2_tenancies(const Timeline& timeline) {
    Follower follower;
    for (size_t task = 0; task < timeline.tasks.size(); ++task)
        for (const L2Region& region : target::l2_regions(timeline.tasks[task].descriptor.registers))
            follower.follow(task, region);
    return follower.tenancies(timeline);
}

} // namespace ane::cli
