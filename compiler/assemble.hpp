// SPDX-License-Identifier: MIT
// Builds a program's entry point from compiled segments.
#pragma once

#include "compiler/allocate/allocate.hpp"
#include "compiler/lower/lower.hpp"
#include "compiler/program/program.hpp"

namespace ane::compiler {

class Assembler {
public:
    /// Fills in the entry's values, ports, buffers and segments.
    Assembler(const graph::Graph& graph, program::Entry& entry);

    void add_host_segment(std::vector<graph::Node> nodes);
    /// `segment` has its tasks and their notes.
    void add_engine_segment(const lower::LoweredSegment& lowered,
                            const std::map<uint32_t, allocate::Region>& regions,
                            program::EngineSegment segment);

private:
    /// The entry keeps only the values that the host sees, under numbers of its own.
    graph::ValueId keep(graph::ValueId value);
    uint32_t add_buffer(program::Buffer::Role role, int64_t bytes);

    const graph::Graph& graph_;
    program::Entry& entry_;
    std::map<graph::ValueId, graph::ValueId> kept_;
};

} // namespace ane::compiler
