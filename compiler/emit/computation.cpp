// SPDX-License-Identifier: MIT
#include "compiler/emit/blocks.hpp"
#include "compiler/emit/table.hpp"
#include "compiler/support/error.hpp"
#include "compiler/target/cores.hpp"

#include <bit>

namespace ane::emit {

using namespace target;
using graph::Binary;

namespace {

constexpr uint32_t fp16_binary_point = 28;
constexpr uint32_t no_palette_bits = 8;

void describe_extents(const Task& pass, ane_common& common) {
    const Convolution* conv = pass.convolution();
    const PerAxis& out = pass.extent();
    const PerAxis& in = conv ? pass.sources[0].sizes : out;
    common.in_width = in[Column];
    common.in_height = in[Row];
    common.in_channels = in[Channel];
    common.out_width = out[Column];
    common.out_height = out[Row];
    common.out_channels = out[Channel];
    common.groups = out[Group];
    common.tile_height = pass.tiling.height;
    common.unicast_channels = 1;

    const Window rows = conv ? conv->rows : Window{};
    const Window columns = conv ? conv->columns : Window{};
    common.kernel_height = rows.taps;
    common.stride_y = rows.stride;
    common.pad_top = rows.pad;
    common.kernel_width = columns.taps;
    common.stride_x = columns.stride;
    common.pad_left = columns.pad;
    common.upsample_x = common.upsample_y = common.upsample_z = 1;
    common.in_depth = common.out_depth = common.kernel_depth = common.stride_z = 1;

    for (size_t source = 0; source < pass.sources.size(); ++source)
        common.source_format[source] = ANE_FORMAT_FP16;
    common.result_format = ANE_FORMAT_FP16;
}

void describe_cores(const Task& pass, Descriptor& descriptor) {
    const Convolution* conv = pass.convolution();
    const Deal deal = deal_channels(pass);
    descriptor.header.enabled_cores = deal.cores_log2 + 1;

    ane_common& common = descriptor.registers.common;
    common.task_type = ANE_TASK_TYPE_NE;
    common.unicast = !conv || conv->depthwise;
    common.cores_log2 = deal.cores_log2;
    common.ocg_log2 = deal.run_log2;
    common.small_source = deal.small_source;
    common.shape_max = pass.tiling.unit_height_log2;
    common.shape_min = common.shape_preferred = deal.small_source ? common.shape_max : 0;
    common.ne_transpose_result = pass.transposed;
    common.info_network_id = 1;

    ane_ne& ne = descriptor.registers.ne;
    ne.kernel_format = ANE_FORMAT_FP16;
    ne.binary_point = fp16_binary_point;
    ne.sparse = descriptor.registers.kernel_dma.sparse = deal.sparse;
    ne.op_mode = conv ? ANE_OP_MODE_MAC : ANE_OP_MODE_COPY;
    ne.unit_weights = !conv;
    ne.channel_bias = conv && conv->bias;
    float scale = conv ? conv->scale : 1;
    if (pass.activation) {
        ne.nonlinear = pass.uses_table() ? ANE_NONLINEAR_TABLE : ANE_NONLINEAR_RELU;
        scale *= table_input_scale(*pass.activation);
    }
    ensure(scale == 1 || !ne.channel_bias, "no task has both a bias and a post-scale");
    ne.post_scale = to_half(scale);
}

uint32_t planar_op(Binary::Kind kind) {
    switch (kind) {
    case Binary::Kind::Mul:
        return ANE_PE_OP_MULTIPLY;
    case Binary::Kind::Max:
        return ANE_PE_OP_MAX;
    case Binary::Kind::Min:
        return ANE_PE_OP_MIN;
    default:
        return ANE_PE_OP_ADD;
    }
}

void describe_work(const Combine& combine, const Task& pass, ane_datapath& registers) {
    registers.common.task_type = ANE_TASK_TYPE_BINARY;
    registers.pe.op = planar_op(combine.kind);
    registers.pe.second_operand =
        combine.kind == Binary::Kind::Sub ? ANE_SECOND_OPERAND_NEGATED : ANE_SECOND_OPERAND_SOURCE;
    registers.pe.relu = pass.activation.has_value();
    for (size_t source = 0; source < pass.sources.size(); ++source) {
        const PerAxis& sizes = pass.sources[source].sizes;
        registers.common.broadcast_width[source] = sizes[Column] != pass.extent()[Column];
        registers.common.broadcast_height[source] = sizes[Row] != pass.extent()[Row];
        registers.common.broadcast_channel[source] = sizes[Channel] != pass.extent()[Channel];
    }
}

void describe_work(const ByScalar& work, const Task& pass, ane_datapath& registers) {
    ensure(!pass.activation, "fusion leaves a task with a scalar without an activation");
    registers.common.task_type = ANE_TASK_TYPE_UNARY;
    (work.kind == Binary::Kind::Mul ? registers.pe.scale : registers.pe.bias) =
        to_half(work.scalar);
}

void describe_work(const Reduction& reduction, const Task& pass, ane_datapath& registers) {
    registers.common.task_type = ANE_TASK_TYPE_UNARY_REDUCE;
    if (reduction.kind == graph::Reduce::Kind::Max) {
        registers.pe.reduction = ANE_REDUCTION_MAX;
        registers.l2.padding = ANE_PADDING_NEGATIVE_INFINITY;
    }
    if (reduction.kind == graph::Reduce::Kind::Mean)
        registers.pe.final_scale =
            std::bit_cast<uint32_t>(1 / float(pass.extent()[Row] * pass.extent()[Column]));
}

void describe_planar(const Task& pass, ane_datapath& registers) {
    registers.common.patch_width_log2 = pass.tiling.unit_width_log2;
    registers.common.patch_height_log2 = pass.tiling.unit_height_log2;
    registers.common.pe_transpose_result = pass.transposed;
    registers.pe.scale = registers.pe.pre_scale = to_half(1);
    registers.pe.final_scale = std::bit_cast<uint32_t>(1.0F);
    std::visit(
        [&](const auto& work) {
            if constexpr (requires { describe_work(work, pass, registers); })
                describe_work(work, pass, registers);
        },
        pass.work);
}

} // namespace

void describe_computation(const Task& pass, Descriptor& descriptor) {
    describe_extents(pass, descriptor.registers.common);
    descriptor.registers.ne.palette_bits = no_palette_bits;
    descriptor.registers.ne.unknown_20 = 1;
    if (pass.is_planar())
        describe_planar(pass, descriptor.registers);
    else
        describe_cores(pass, descriptor);
}

} // namespace ane::emit
