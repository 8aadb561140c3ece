// SPDX-License-Identifier: MIT
// Programs for the format tests. They are well formed, but compute nothing of use.
#pragma once

#include "tests/support/anep_file.hpp"

#include <limits>

namespace ane::program::sample {

inline target::TaskStream tasks_writing(uint32_t bar) {
    std::vector<target::Descriptor> tasks(2);
    for (target::Descriptor& task : tasks) {
        const std::array<uint32_t, ANE_DATAPATH_WORDS> zeros = {};
        ane_datapath_unpack(&task.registers, zeros.data());
        task.registers.result.enable = 1;
        task.header.result_bar = bar;
        task.header.result_bar_enable = 1;
    }
    return target::encode(tasks);
}

/// One job from x[2,3,5] to y[2,3,5], as `plain_surfaces` lays it out.
inline Program plain() {
    const std::vector<Dimension> rows = {{6, 64}, {5, 2}};
    Entry entry;
    entry.values = {{"x", graph::ElementType::Float32, {2, 3, 5}},
                    {"y", graph::ElementType::Float32, {2, 3, 5}}};
    entry.inputs = {{"x", 0}};
    entry.outputs = {{"y", 1}};
    entry.buffers = {
        {Buffer::Role::Input, 384}, {Buffer::Role::Output, 384}, {Buffer::Role::Scratch, 20000}};
    entry.segments.emplace_back(EngineSegment{tasks_writing(4),
                                              {{3, 2}, {4, 1}, {5, 0}},
                                              {{0, 0, 0, rows}},
                                              {{1, 1, 0, rows}},
                                              {{"first", ""}, {"second", "a guess"}}});
    Program program{{}, {entry}, {"a warning"}};
    for (int i = 0; i < 200; ++i)
        program.weights.extend(1)[0] = static_cast<std::byte>(i + 1);
    return program;
}

/// plain(), and then z = clip(y + constant) on the host.
inline Program mixed() {
    Program program = plain();
    Entry& entry = program.entries[0];
    const graph::Tensor bias = graph::Tensor::of_floats({5}, {0.1F, -0.0F, 1e-40F, 3e38F, 5});
    entry.values.push_back({"", bias.type, bias.shape, std::make_shared<graph::Tensor>(bias)});
    entry.values.push_back({"z", graph::ElementType::Float32, {2, 3, 5}});
    const graph::Unary clip{graph::Unary::Kind::Clip, -std::numeric_limits<float>::infinity(),
                            0.1F};
    entry.segments.emplace_back(HostSegment{{{graph::Binary{}, {1, 2}, 3, {"sum", "Add"}, clip}}});
    entry.outputs = {{"z", 3}};
    entry.host_nodes = {{{"sum", "Add"}, "the reason"}};
    entry.engine_macs = int64_t{1} << 40;
    return program;
}

/// One job that appends a row of 32 to a cache of two, in one bucket.
inline Program decoder() {
    Entry entry;
    entry.values = {{"past", graph::ElementType::Float32, {1, 32}},
                    {"present", graph::ElementType::Float32, {2, 32}},
                    {"mask", graph::ElementType::Int64, {1, 2}}};
    entry.inputs = {{"past", 0}, {"mask", 2}};
    entry.outputs = {{"present", 1}};
    entry.buffers = {{Buffer::Role::Cache, 128}};
    entry.segments.emplace_back(
        EngineSegment{tasks_writing(4), {{4, 0}}, {{0, 0, 0, {{32, 2}}}}, {{1, 0, 0, {{64, 2}}}}});
    const CachePart part = {.dimensions = {{1, 64}, {32, 2}}};
    return {.entries = {entry},
            .cache = Cache{.row_bytes = 64, .buckets = {2}, .parts = {part}, .mask = 1}};
}

inline EngineSegment& job(Program& program) {
    return std::get<EngineSegment>(program.entries[0].segments[0]);
}

} // namespace ane::program::sample
