// SPDX-License-Identifier: MIT
#include "compiler/schedule/broadcast.hpp"

#include "compiler/support/arithmetic.hpp"

namespace ane::schedule {

using namespace target;

namespace {

/// Apple's order in L2: channels inside rows.
PerAxis l2_strides(const PerAxis& sizes) {
    PerAxis strides = {};
    strides[Column] = element_bytes;
    strides[Channel] = align_up(sizes[Column] * element_bytes, ANE_L2_ALIGNMENT);
    strides[Row] = sizes[Channel] * strides[Channel];
    strides[Group] = sizes[Row] * strides[Row];
    return strides;
}

int64_t l2_bytes(const PerAxis& sizes) {
    return sizes[Group] * l2_strides(sizes)[Group];
}

} // namespace

int64_t broadcast_bytes(const Task& task) {
    int64_t bytes = 0;
    for (size_t source = 0; source < task.sources.size(); ++source)
        if (task.is_broadcast(source))
            bytes += l2_bytes(task.sources[source].sizes);
    return bytes;
}

std::vector<Task> stage_broadcasts(Chain& chain, Task& task) {
    std::vector<Task> copies;
    for (size_t index = 0; index < task.sources.size(); ++index) {
        if (!task.is_broadcast(index))
            continue;
        View& source = task.sources[index];
        const View staged = {chain.add_buffer(Buffer::Kind::L2, l2_bytes(source.sizes)), 0,
                             source.sizes, l2_strides(source.sizes)};
        copies.push_back(
            {.work = Copy{}, .sources = {source}, .result = staged, .layer = task.layer});
        source = staged;
    }
    return copies;
}

} // namespace ane::schedule
