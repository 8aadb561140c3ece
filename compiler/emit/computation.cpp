// SPDX-License-Identifier: MIT
#include "compiler/emit/blocks.hpp"
#include "compiler/support/error.hpp"
#include "compiler/target/cores.hpp"
#include "compiler/target/form.hpp"

#include <bit>

namespace ane::emit {

using namespace target;
using graph::Binary;
using graph::Unary;

namespace {

constexpr uint32_t fp16_binary_point = 28;
constexpr uint32_t no_palette_bits = 8;

void describe_extents(const Task& pass, ane_common& common) {
    const Convolution* conv = pass.convolution();
    const PerAxis& out = pass.extent();
    const PerAxis& in = pass.is_planar() ? out : pass.sources[0].sizes;
    common.in_width = in[Column];
    common.in_height = in[Row];
    common.in_channels = in[Channel];
    common.out_width = pass.positions_per_row();
    common.out_height = out[Row];
    common.out_channels = out[Channel];
    common.groups = out[Group];
    common.tile_height = pass.tiling.height;
    common.unicast_channels = pass.is<ChannelMax>() ? in[Channel] : 1;

    const Window rows = conv ? conv->rows : Window{};
    const Window columns = conv ? conv->columns : Window{};
    common.kernel_height = rows.taps;
    common.stride_y = rows.stride;
    common.pad_top = rows.pad;
    common.kernel_width = columns.taps;
    common.stride_x = columns.stride;
    common.pad_left = columns.pad;
    common.upsample_x = conv ? conv->results_per_position() : 1;
    common.upsample_y = common.upsample_z = 1;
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
    common.unicast = !conv || conv->depthwise;
    common.cores_log2 = deal.cores_log2;
    common.ocg_log2 = deal.run_log2;
    common.small_source = deal.small_source;
    common.shape_max = pass.tiling.unit_height_log2;
    common.shape_min = common.shape_preferred = deal.small_source ? common.shape_max : 0;
    common.ne_transpose_result = pass.transposed;
    common.info_network_id = 1;

    ane_ne& ne = descriptor.registers.ne;
    const WeightFormat format = conv ? conv->format : WeightFormat::Fp16;
    ne.kernel_format = format == WeightFormat::Int8 ? ANE_FORMAT_INT8 : ANE_FORMAT_FP16;
    ne.palette = index_bits(format) > 0;
    if (ne.palette)
        ne.palette_bits = index_bits(format);
    // That int8 weights count as whole numbers with this same value is a guess.
    ne.binary_point = fp16_binary_point;
    ne.sparse = descriptor.registers.kernel_dma.sparse = deal.sparse;
    ne.op_mode = form_of(pass).operation;
    ne.computed_kernel = pass.kernel.has_value();
    if (pass.is<ChannelMax>())
        descriptor.registers.l2.padding = ANE_PADDING_NEGATIVE_INFINITY;
    ne.unit_weights = !conv;
    ne.channel_bias = conv && conv->bias;
    if (pass.activation)
        ne.nonlinear = pass.uses_table() ? ANE_NONLINEAR_TABLE : ANE_NONLINEAR_RELU;
    ne.channel_scale = conv && conv->channel_scales;
    ensure((pass.post_scale() == 1 && !ne.channel_scale) || !ne.channel_bias,
           "no task has both a bias and a post-scale");
    ne.post_scale = to_half(pass.post_scale());
}

void describe_work(const Combine& combine, const Task& pass, ane_datapath& registers) {
    registers.l2.source_relu[1] = combine.rectify_second;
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
    if (pass.activation) {
        ensure(pass.activation->kind == Unary::Kind::Abs, "a task with a scalar has no ReLU");
        registers.pe.condition = ANE_CONDITION_ABS;
    }
    (work.kind == Binary::Kind::Mul ? registers.pe.scale : registers.pe.bias) =
        to_half(work.scalar);
}

void describe_work(const Reduction& reduction, const Task& pass, ane_datapath& registers) {
    using enum graph::Reduce::Kind;
    if (reduction.kind == Max)
        registers.l2.padding = ANE_PADDING_NEGATIVE_INFINITY;
    if (reduction.kind == Mean || reduction.kind == MeanSquare)
        registers.pe.final_scale =
            std::bit_cast<uint32_t>(1 / float(pass.extent()[Row] * pass.extent()[Column]));
    if (pass.activation) {
        registers.pe.post_function = pass.activation->kind == Unary::Kind::Rsqrt
                                         ? ANE_POST_FUNCTION_RSQRT
                                         : ANE_POST_FUNCTION_RECIPROCAL;
        registers.pe.epsilon = to_half(pass.activation->alpha);
    }
}

void describe_planar(const Task& pass, ane_datapath& registers) {
    const Form form = form_of(pass);
    registers.common.task_type = form.task_type;
    registers.pe.op = form.operation;
    registers.pe.reduction = form.reduction;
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
