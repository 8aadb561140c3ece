// SPDX-License-Identifier: MIT
#include "compiler/schedule/broadcast.hpp"

#include "compiler/target/tiling.hpp"

namespace ane::schedule {

using namespace target;

namespace {

/// Scheduling makes a pass, and so a copy, for each member of a batch.
PerAxis staged_sizes(const View& source) {
    PerAxis sizes = source.sizes;
    sizes[Batch] = 1;
    return sizes;
}

} // namespace

bool needs_staging(const Chain& chain, const Task& task, size_t source) {
    return task.is_broadcast(source) && !chain.in_l2(task.sources[source]);
}

int64_t staged_bytes(const Chain& chain, const Task& task) {
    int64_t bytes = 0;
    for (size_t source = 0; source < task.sources.size(); ++source)
        if (needs_staging(chain, task, source))
            bytes += l2_bytes(staged_sizes(task.sources[source]));
    return bytes;
}

std::vector<Task> stage_broadcasts(Chain& chain, Task& task) {
    std::vector<Task> copies;
    for (size_t index = 0; index < task.sources.size(); ++index) {
        if (!needs_staging(chain, task, index))
            continue;
        View& source = task.sources[index];
        const View staged = {chain.add_buffer(Buffer::Kind::L2, l2_bytes(source.sizes)), 0,
                             source.sizes, l2_strides(source.sizes)};
        chain.buffers[staged.buffer].address = task.l2_floor;
        task.l2_floor += l2_bytes(source.sizes);
        copies.push_back({.work = Copy{},
                          .sources = {source},
                          .result = staged,
                          .layer = task.layer,
                          .l2_floor = task.l2_floor,
                          .l2_ceiling = task.l2_ceiling});
        source = staged;
    }
    return copies;
}

} // namespace ane::schedule
