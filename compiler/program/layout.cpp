// SPDX-License-Identifier: MIT
#include "compiler/program/layout.hpp"

#include <algorithm>

namespace ane::program {

std::vector<Dimension> coalesce(std::span<const Dimension> dimensions) {
    // Nothing bounds the strides of an empty tensor.
    if (std::ranges::count(dimensions, 0, &Dimension::size) > 0)
        return {Dimension{0, 0}};
    std::vector<Dimension> merged;
    for (const Dimension& inner : dimensions) {
        if (inner.size == 1)
            continue;
        if (!merged.empty() && merged.back().stride == inner.size * inner.stride)
            merged.back() = {merged.back().size * inner.size, inner.stride};
        else
            merged.push_back(inner);
    }
    return merged;
}

uint32_t SingleJob::bind(uint32_t bar, Buffer::Role role, int64_t bytes) {
    const auto buffer = static_cast<uint32_t>(entry_.buffers.size());
    entry_.buffers.push_back({role, bytes});
    segment_.bindings.push_back({bar, buffer});
    return buffer;
}

void SingleJob::add_port(Buffer::Role role, const Surface& surface) {
    const auto id = static_cast<graph::ValueId>(entry_.values.size());
    graph::Value value{surface.name, graph::ElementType::Float16};
    for (const Dimension& axis : surface.axes)
        value.shape.push_back(axis.size);
    entry_.values.push_back(std::move(value));

    const bool is_input = role == Buffer::Role::Input;
    const uint32_t buffer = bind(surface.bar, role, surface.buffer_bytes);
    (is_input ? entry_.inputs : entry_.outputs).push_back({surface.name, id});
    (is_input ? segment_.inputs : segment_.outputs)
        .push_back({id, buffer, 0, {surface.axes.begin(), surface.axes.end()}});
}

Entry SingleJob::finish() && {
    entry_.segments.emplace_back(std::move(segment_));
    return std::move(entry_);
}

} // namespace ane::program
