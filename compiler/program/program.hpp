// SPDX-License-Identifier: MIT
// A compiled program: all that the runtime needs, whichever file format it came from.
#pragma once

#include "compiler/graph/graph.hpp"
#include "compiler/support/byte_buffer.hpp"
#include "compiler/target/task_stream.hpp"

#include <variant>

namespace ane::program {

/// `size` steps of `stride` bytes.
struct Dimension {
    int64_t size = 1;
    int64_t stride = 0;
};

/// Where a value lies in device memory, always as fp16, whatever the value's own type.
struct Placement {
    graph::ValueId value = 0;
    uint32_t buffer = 0; ///< Index into Entry::buffers.
    int64_t offset = 0;
    /// Walking these, the last fastest, visits the elements in row-major order. Their sizes have
    /// the same product as the value's shape, but need not be that shape.
    std::vector<Dimension> dimensions;
};

/// Device memory that each instance of the entry point owns. It starts as zeros.
struct Buffer {
    enum class Role { Input, Output, Scratch, State, Cache };
    Role role = Role::Scratch;
    int64_t bytes = 0;
};

struct Binding {
    uint32_t bar = 0;
    uint32_t buffer = 0; ///< Index into Entry::buffers.
};

/// What the compiler knows of one task. None of it reaches the device.
struct TaskNote {
    std::string layer; ///< The model's node that the task serves.
    std::string guess; ///< The guess that its form rests on; empty if the form is attested.
};

/// A chain of tasks, which one call submits. BAR 0 is the chain and BAR 1 is Program::weights.
struct EngineSegment {
    target::TaskStream tasks;
    std::vector<Binding> bindings;
    /// Written by the host before the job. One in a State buffer is written only when the caller
    /// sets that input: the job itself updates it, and it is also listed among `outputs`.
    std::vector<Placement> inputs;
    std::vector<Placement> outputs;
    std::vector<TaskNote> notes; ///< One for each task, or none for a foreign program.
    /// The tasks that begin a further job, ascending. Run as one job, it gives the same result.
    std::vector<uint32_t> breaks;
};

/// Operations for the host evaluator, on the entry point's values.
struct HostSegment {
    std::vector<graph::Node> nodes;
};

using Segment = std::variant<EngineSegment, HostSegment>;

/// A node of the model that runs on the host.
struct HostNode {
    graph::Origin origin;
    std::string reason;
};

struct Entry {
    std::string name = "main";
    std::vector<graph::Value> values; ///< Ports, what crosses between segments, host constants.
    std::vector<graph::Port> inputs;
    std::vector<graph::Port> outputs; ///< May name an input's value, or a constant.
    std::vector<Buffer> buffers;
    std::vector<Segment> segments; ///< In execution order. There may be none.

    std::vector<HostNode> host_nodes;
    int64_t engine_macs = 0;
    int64_t host_macs = 0;
};

/// An input that the cache holds, and the output that is the same with one more token.
struct CachePart {
    uint32_t input = 0; ///< Index into Entry::inputs.
    uint32_t output = 0;
    int64_t axis = 0;   ///< The one that grows.
    int64_t offset = 0; ///< Within a row.
    /// Of one token, for each axis of the tensor. That of `axis` is one step of a row.
    std::vector<Dimension> dimensions;
};

/// State that grows by one row with each run. The entry points are then one model at several
/// lengths, and each one's Cache buffer is a window on the rows that ends with the new token's.
struct Cache {
    int64_t row_bytes = 0;
    std::vector<int64_t> buckets; ///< The rows in each entry point's window, descending.
    std::vector<CachePart> parts;
    /// Indices into Entry::inputs. The mask is [batch, bucket], and hides rows before the first.
    uint32_t mask = 0;
    std::optional<uint32_t> positions;
    std::vector<uint32_t> per_token; ///< Those that are [batch, 1, ...], `positions` among them.

    int64_t context() const { return buckets.front(); }
};

struct Program {
    ByteBuffer weights; ///< Shared by every entry point.
    std::vector<Entry> entries;
    std::vector<std::string> warnings;
    std::optional<Cache> cache;
};

} // namespace ane::program
