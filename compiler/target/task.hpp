// SPDX-License-Identifier: MIT
// The task IR. A task starts as a whole layer of any size; scheduling cuts it into hardware passes.
#pragma once

#include "compiler/graph/graph.hpp"
#include "compiler/support/half.hpp"
#include "compiler/target/limits.hpp"
#include "compiler/target/weight_format.hpp"

#include <set>

namespace ane::target {

using BufferId = uint32_t;

struct Buffer {
    enum class Kind { Input, Output, State, Scratch, Constant, L2 };
    Kind kind = Kind::Scratch;
    int64_t bytes = 0;
    std::vector<Half> contents; ///< Of a constant, until it is allocated.
    uint32_t bar = 0;           ///< Set by allocation, like an address in DRAM.
    int64_t address = 0;        ///< From the BAR, or in L2.
};

/// The hardware walks the last four. Scheduling makes a pass for each step of the first.
enum Axis : uint8_t { Batch, Group, Channel, Row, Column };
using PerAxis = std::array<int64_t, 5>;

/// A source has size 1 along an axis that it is broadcast over, and so has a reduced result.
struct View {
    BufferId buffer = 0;
    int64_t offset = 0;
    PerAxis sizes = {1, 1, 1, 1, 1};
    PerAxis strides = {}; ///< In bytes. That of an axis of size 1 means nothing.
    /// Channels whose elements alternate in a row. Their stride is then the average over so many.
    int64_t interleave = 1;

    /// With channels and columns exchanged.
    View swapped() const;
};

/// A convolution's window along one axis. Padding at the far end follows from the result's size.
struct Window {
    int64_t taps = 1;
    int64_t stride = 1;
    int64_t pad = 0;

    /// The hardware adds zero taps up to a multiple of the stride.
    int64_t padded_taps() const { return (taps + stride - 1) / stride * stride; }
    bool operator==(const Window&) const = default;
};

/// A stream holds each weight over its channel's divisor, and `gain` times that as the scale.
struct ChannelScales {
    std::vector<float> divisors;
    float gain = 1;     ///< A power of two, which has been taken out of the source.
    bool exact = false; ///< With these, the weights lose nothing.
};

struct Convolution {
    std::shared_ptr<const graph::Tensor> weights; ///< [Cout, Cin per group, Kh, Kw], or null.
    std::shared_ptr<const graph::Tensor> bias;    ///< May be null.
    int64_t first_channel = 0;                    ///< Of those two, for the result's channel 0.
    Window rows;
    Window columns;
    bool depthwise = false;
    /// Each position of the window yields two adjacent columns. `columns.stride` is then 2.
    bool paired = false;
    float scale = 1; ///< Only without a bias: their order on silicon is unknown.

    // Scheduling chooses how the weights are stored.
    WeightFormat format = WeightFormat::Fp16;
    std::shared_ptr<const ChannelScales> channel_scales; ///< Likewise only without a bias.
    /// If zeros are left out: how many weights are stored before each channel, and in all.
    std::shared_ptr<const std::vector<int64_t>> stored_before;

    /// Also, as Apple's compiler does, to drop the zero taps that a stride or pairing adds.
    bool is_sparse() const {
        const bool has_added_taps = paired ? rows.taps > 1 : rows.stride > 1 || columns.stride > 1;
        return format == WeightFormat::Fp16 && (stored_before || has_added_taps);
    }
    int64_t results_per_position() const { return paired ? 2 : 1; }
    bool operator==(const Convolution&) const = default;
};

/// A convolution with these windows, paired where Apple's compiler would pair it.
Convolution convolution_over(Window rows, Window columns, bool depthwise);

/// Moves data through the NE cores, and so can apply any activation.
struct Copy {
    float scale = 1;
};

/// The largest of all the source's channels, found by the NE cores.
struct ChannelMax {};

/// Two sources, combined by the planar engine. The only activation it has is ReLU.
struct Combine {
    graph::Binary::Kind kind = graph::Binary::Kind::Add;
    bool rectify_second = false; ///< ReLU on the second source.
};

/// One source and a number, multiplied or added by the planar engine.
struct ByScalar {
    graph::Binary::Kind kind = graph::Binary::Kind::Add;
    float scalar = 0;
};

/// Each plane of rows and columns becomes one value. Its activations are Reciprocal and Rsqrt.
struct Reduction {
    graph::Reduce::Kind kind = graph::Reduce::Kind::Sum;
};

using Work = std::variant<Convolution, Copy, ChannelMax, Combine, ByScalar, Reduction>;

/// A part of L2 that DMA streams through during one pass.
struct TileBuffer {
    int64_t channel_stride = 0;
    int64_t row_stride = 0;
    int64_t bytes = 0;   ///< 0 for a tensor that lies in L2.
    int64_t address = 0; ///< Set by allocation.
};

/// How the hardware steps through a pass. Set by scheduling.
struct Tiling {
    int64_t height = 0; ///< Of a tile, in result rows.
    int unit_width_log2 = 0;
    int unit_height_log2 = 0;
    std::array<TileBuffer, 2> sources;
    TileBuffer result;
};

struct Task {
    Work work;
    std::vector<View> sources; ///< Their columns are adjacent in memory.
    View result;               ///< Likewise, unless `transposed`: then its channels are.
    bool transposed = false;
    std::optional<graph::Unary> activation;
    std::string layer; ///< The model's node that it serves.
    /// The coefficients of a convolution without weights, as an interleaved copy has left them.
    std::optional<View> kernel;
    /// Where in L2 the first source stays after DMA has loaded it.
    std::optional<View> kept;
    /// L2 between these holds no tensor, and is for the task's own buffers.
    int64_t l2_floor = 0;
    int64_t l2_ceiling = ANE_L2_BYTES;
    Tiling tiling;

    const Convolution* convolution() const { return std::get_if<Convolution>(&work); }
    template <typename Kind>
    bool is() const {
        return std::holds_alternative<Kind>(work);
    }
    bool is_planar() const { return is<Combine>() || is<ByScalar>() || is<Reduction>(); }
    bool uses_table() const {
        return !is_planar() && activation && activation->kind != graph::Unary::Kind::Relu;
    }
    /// Whether each channel of the result depends on every channel of the source.
    bool mixes_channels() const {
        return convolution() ? !convolution()->depthwise : is<ChannelMax>();
    }
    /// What an NE task multiplies its results by before the activation.
    float post_scale() const;
    /// The result as it lies in memory, with its columns adjacent.
    View stored_result() const { return transposed ? result.swapped() : result; }
    /// Every buffer that the task reads or writes, once.
    std::set<BufferId> buffers() const;
    /// Along an axis that the hardware walks.
    bool is_broadcast(size_t source) const;
    /// The sizes that the hardware counts through: the result's, before any reduction.
    const PerAxis& extent() const { return is<Reduction>() ? sources[0].sizes : result.sizes; }
    int64_t l2_room() const { return l2_ceiling - l2_floor; }
    /// The columns at which the hardware computes.
    int64_t positions_per_row() const;
};

/// The tasks of one engine segment, in execution order.
struct Chain {
    std::vector<Buffer> buffers;
    std::vector<Task> tasks;

    BufferId add_buffer(Buffer::Kind kind, int64_t bytes);
    /// Throws InputError past max_tasks.
    void add_task(Task task);
    bool in_l2(const View& view) const { return buffers[view.buffer].kind == Buffer::Kind::L2; }
};

/// One line for each buffer and task.
std::string to_string(const Chain& chain);

} // namespace ane::target
