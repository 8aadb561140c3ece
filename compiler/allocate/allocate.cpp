// SPDX-License-Identifier: MIT
#include "compiler/allocate/allocate.hpp"

#include "compiler/allocate/arena.hpp"
#include "compiler/support/error.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace ane::allocate {

using namespace target;
using Kind = Buffer::Kind;

namespace {

/// Each surface gets a BAR to itself if there are enough, and otherwise shares one with its kind.
std::map<uint32_t, Region> place_surfaces(Chain& chain, std::span<const BufferId> surfaces,
                                          std::optional<BufferId> moving) {
    const bool shared = std::ssize(std::set(surfaces.begin(), surfaces.end())) > io_bar_count;
    std::map<uint32_t, Region> regions;
    for (const BufferId id : surfaces) {
        Buffer& buffer = chain.buffers[id];
        if (buffer.bar != 0)
            continue;
        const size_t by_kind = id == moving ? io_bar_count - 1 : size_t(buffer.kind);
        buffer.bar = ANE_BAR_FIRST_IO + (shared ? by_kind : regions.size());
        Region& region = regions[buffer.bar];
        region.kind = buffer.kind;
        buffer.address = std::exchange(region.bytes, region.bytes + buffer.bytes);
    }
    return regions;
}

void place_tile_buffers(Task& task) {
    Tiling& tiling = task.tiling;
    int64_t end = task.l2_floor;
    for (TileBuffer* tile : {&tiling.sources[0], &tiling.sources[1], &tiling.result})
        if (tile->bytes > 0)
            tile->address = std::exchange(end, end + tile->bytes);
    ensure(end <= task.l2_ceiling, "scheduling keeps each pass within its part of L2");
}

/// Places each temporary for the tasks from its first use to its last.
class Temporaries {
public:
    Temporaries(Chain& chain, ConstantPool& constants)
        : chain_(chain), constants_(constants), uses_left_(chain.buffers.size()),
          placed_(chain.buffers.size()) {
        for (const Task& task : chain.tasks)
            for (const BufferId id : task.buffers())
                ++uses_left_[id];
    }

    void place(Task& task) {
        const std::set<BufferId> buffers = task.buffers();
        for (const BufferId id : buffers) {
            if (!placed_[id])
                place(chain_.buffers[id]);
            placed_[id] = true;
        }
        for (const BufferId id : buffers)
            ensure(chain_.buffers[id].kind == Kind::L2 || chain_.buffers[id].bar != 0,
                   "every buffer in DRAM is a surface, scratch or a constant");
        place_tile_buffers(task);
        for (const BufferId id : buffers)
            if (chain_.buffers[id].kind == Kind::Scratch && --uses_left_[id] == 0)
                scratch_.release(chain_.buffers[id].address);
    }

    int64_t scratch_bytes() const { return scratch_.peak(); }

private:
    void place(Buffer& buffer) {
        if (buffer.kind == Kind::Scratch) {
            buffer.bar = ANE_BAR_SCRATCH;
            buffer.address = scratch_.take(buffer.bytes);
        }
        if (buffer.kind == Kind::Constant) {
            buffer.bar = ANE_BAR_CONSTANTS;
            buffer.address = constants_.add(std::as_bytes(std::span(buffer.contents)));
            buffer.contents = std::vector<Half>();
        }
    }

    Chain& chain_;
    ConstantPool& constants_;
    std::vector<int64_t> uses_left_;
    std::vector<bool> placed_;
    Arena scratch_;
};

} // namespace

std::map<uint32_t, Region> run(Chain& chain, std::span<const BufferId> surfaces,
                               ConstantPool& constants, std::optional<BufferId> moving) {
    std::map<uint32_t, Region> regions = place_surfaces(chain, surfaces, moving);
    Temporaries temporaries(chain, constants);
    for (Task& task : chain.tasks)
        temporaries.place(task);
    if (temporaries.scratch_bytes() > 0)
        regions[ANE_BAR_SCRATCH] = {Kind::Scratch, temporaries.scratch_bytes()};

    int64_t total = 0;
    for (const auto& [bar, region] : regions)
        total += region.bytes;
    if (total > address_space_bytes)
        throw InputError(
            "the model's tensors need {} MiB at once, and the limit is the engine's 3.5 GiB of "
            "addresses; use a smaller input or batch",
            total >> 20);
    return regions;
}

} // namespace ane::allocate
