// SPDX-License-Identifier: MIT
#include "compiler/target/form.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

namespace ane::target {
namespace {

using Weights = Form::Weights;
using Nonlinearity = Form::Nonlinearity;

bool is_zero(uint32_t half) {
    return from_half(static_cast<Half>(half)) == 0;
}

bool reduces(uint32_t task_type) {
    return task_type == ANE_TASK_TYPE_UNARY_REDUCE || task_type == ANE_TASK_TYPE_BINARY_REDUCE;
}

Weights weights_of(const ane_ne& ne) {
    if (ne.op_mode != ANE_OP_MODE_MAC)
        return Weights::None;
    return ne.unit_weights                       ? Weights::Unit
           : ne.kernel_format == ANE_FORMAT_INT8 ? Weights::Int8
           : ne.mask_only                        ? Weights::Mask
           : ne.palette                          ? Weights::Palette
           : ne.computed_kernel                  ? Weights::Computed
           : ne.sparse                           ? Weights::Sparse
                                                 : Weights::Dense;
}

void add_ne_features(const ane_ne& ne, Form& form) {
    const bool multiplies = ne.op_mode == ANE_OP_MODE_MAC;
    form.operation = ne.op_mode;
    form.weights = weights_of(ne);
    form.bias = ne.channel_bias || (multiplies && !is_zero(ne.bias));
    form.scale = ne.post_scale != to_half(1);
    form.nonlinearity = ne.nonlinear == ANE_NONLINEAR_NONE   ? Nonlinearity::None
                        : ne.nonlinear == ANE_NONLINEAR_RELU ? Nonlinearity::Relu
                                                             : Nonlinearity::Table;
    form.channel_scales = ne.channel_scale != 0;
    if (ne.matrix_bias || ne.group_reuse || ne.bias_shift || ne.post_shift ||
        ne.nonlinear > ANE_NONLINEAR_TABLE)
        form.oddity = "a mode that is only named";
    if (multiplies && !ne.unit_weights && ne.kernel_format != ANE_FORMAT_FP16 &&
        ne.kernel_format != ANE_FORMAT_INT8)
        form.oddity = "8-bit weights";
}

void add_planar_features(const ane_datapath& registers, Form& form) {
    const ane_pe& pe = registers.pe;
    form.operation = pe.op;
    form.subtracts = pe.negate_first || pe.second_operand == ANE_SECOND_OPERAND_NEGATED;
    form.reduction = pe.reduction;
    form.bias = !is_zero(pe.bias);
    // Every reduction ends in that factor: a sum is a mean with another value in it.
    form.scale = pe.scale != to_half(1) ||
                 (!reduces(form.task_type) && std::bit_cast<float>(pe.final_scale) != 1);
    const std::array<std::pair<bool, Nonlinearity>, 5> stages = {
        {{registers.l2.source_relu[1] != 0, Nonlinearity::SourceRelu},
         {pe.condition == ANE_CONDITION_ABS, Nonlinearity::Abs},
         {pe.relu != 0, Nonlinearity::Relu},
         {pe.post_function == ANE_POST_FUNCTION_RECIPROCAL, Nonlinearity::Reciprocal},
         {pe.post_function == ANE_POST_FUNCTION_RSQRT, Nonlinearity::Rsqrt}}};
    for (const auto& [used, stage] : stages) {
        if (used && form.nonlinearity != Nonlinearity::None)
            form.oddity = "a second nonlinearity";
        if (used)
            form.nonlinearity = stage;
    }
    if (registers.common.transpose_source[0] || registers.common.transpose_source[1])
        form.oddity = "a transposed source";
    if (pe.condition > ANE_CONDITION_ABS || pe.post_function > ANE_POST_FUNCTION_RSQRT ||
        registers.l2.source_relu[0])
        form.oddity = "a mode that is only named";
}

void add_work(const Convolution& conv, Form& form) {
    form.kernel = {conv.rows.taps, conv.columns.taps};
    form.stride = {conv.rows.stride, conv.columns.stride};
    form.upsample = {1, conv.results_per_position()};
    form.weights = conv.format == WeightFormat::Int8 ? Weights::Int8
                   : index_bits(conv.format) > 0     ? Weights::Palette
                   : conv.is_sparse()                ? Weights::Sparse
                                                     : Weights::Dense;
    form.channel_scales = conv.channel_scales != nullptr;
    form.bias = conv.bias != nullptr;
}

void add_work(const Copy& /*copy*/, Form& form) {
    form.operation = ANE_OP_MODE_COPY;
}

void add_work(const ChannelMax& /*work*/, Form& form) {
    form.operation = ANE_OP_MODE_MAX;
}

void add_work(const Combine& combine, Form& form) {
    using enum graph::Binary::Kind;
    form.task_type = ANE_TASK_TYPE_BINARY;
    form.operation = combine.kind == Mul   ? ANE_PE_OP_MULTIPLY
                     : combine.kind == Max ? ANE_PE_OP_MAX
                     : combine.kind == Min ? ANE_PE_OP_MIN
                                           : ANE_PE_OP_ADD;
    form.subtracts = combine.kind == Sub;
    if (combine.rectify_second && form.nonlinearity != Nonlinearity::None)
        form.oddity = "a second nonlinearity";
    else if (combine.rectify_second)
        form.nonlinearity = Nonlinearity::SourceRelu;
}

void add_work(const ByScalar& work, Form& form) {
    form.task_type = ANE_TASK_TYPE_UNARY;
    form.operation = ANE_PE_OP_ADD;
    if (work.kind == graph::Binary::Kind::Mul)
        form.scale = to_half(work.scalar) != to_half(1);
    else
        form.bias = !is_zero(to_half(work.scalar));
}

void add_work(const Reduction& reduction, Form& form) {
    using enum graph::Reduce::Kind;
    form.task_type = ANE_TASK_TYPE_UNARY_REDUCE;
    form.operation = reduction.kind == MeanSquare ? ANE_PE_OP_SQUARE_OF_SUM : ANE_PE_OP_ADD;
    form.reduction = reduction.kind == Max ? ANE_REDUCTION_MAX : ANE_REDUCTION_SUM;
}

Nonlinearity nonlinearity_of(const Task& task) {
    using enum graph::Unary::Kind;
    if (!task.activation)
        return Nonlinearity::None;
    return task.uses_table()                ? Nonlinearity::Table
           : task.activation->kind == Relu  ? Nonlinearity::Relu
           : task.activation->kind == Abs   ? Nonlinearity::Abs
           : task.activation->kind == Rsqrt ? Nonlinearity::Rsqrt
                                            : Nonlinearity::Reciprocal;
}

/// `names[value]`, or the number if the value has no name.
std::string name_or_number(std::initializer_list<std::string_view> names, uint32_t value,
                           std::string_view field) {
    return value < names.size() && !names.begin()[value].empty()
               ? std::string(names.begin()[value])
               : fmt::format("{} {}", field, value);
}

std::string describe_operation(const Form& form) {
    if (form.task_type == ANE_TASK_TYPE_NE)
        return name_or_number({"convolution", "", "", "channel maximum", "copy"}, form.operation,
                              "NE mode");
    std::string text =
        name_or_number({"", "", "unary", "binary", "gain and offset", "unary", "binary"},
                       form.task_type, "task type") +
        " " + name_or_number({"add", "multiply", "max", "min", "square"}, form.operation, "op");
    if (form.subtracts)
        text += ", negated";
    if (reduces(form.task_type) || form.reduction != ANE_REDUCTION_SUM)
        text += ", reduced by " +
                name_or_number({"sum", "average", "max", "min"}, form.reduction, "mode");
    return text;
}

} // namespace

Form form_of(const ane_datapath& registers) {
    const ane_common& common = registers.common;
    Form form = {.task_type = common.task_type,
                 .kernel = {common.kernel_height, common.kernel_width},
                 .stride = {common.stride_y, common.stride_x},
                 .upsample = {common.upsample_y, common.upsample_x},
                 .transposed = common.ne_transpose_result || common.pe_transpose_result};
    if (common.task_type == ANE_TASK_TYPE_NE)
        add_ne_features(registers.ne, form);
    else
        add_planar_features(registers, form);
    if (common.source_format[0] != ANE_FORMAT_FP16 || common.result_format != ANE_FORMAT_FP16)
        form.oddity = "8-bit data";
    if (std::max({common.in_depth, common.out_depth, common.kernel_depth}) > 1)
        form.oddity = "depth";
    return form;
}

Form form_of(const Task& task) {
    Form form = {.scale = to_half(task.post_scale()) != to_half(1),
                 .nonlinearity = nonlinearity_of(task),
                 .transposed = task.transposed};
    std::visit([&](const auto& work) { add_work(work, form); }, task.work);
    if (task.kernel)
        form.weights = Weights::Computed;
    return form;
}

std::string to_string(const Form& form) {
    constexpr std::array weights = {"",     "dense",   "sparse",           "unit weights",
                                    "mask", "palette", "computed weights", "int8"};
    constexpr std::array nonlinearities = {"",    "relu",       "table", "relu on source 2",
                                           "abs", "reciprocal", "rsqrt"};
    const auto pair = [](std::string_view name, const Form::Pair& sizes, bool always = false) {
        return always || sizes != Form::neutral ? fmt::format("{}{}x{}", name, sizes[0], sizes[1])
                                                : "";
    };
    std::vector<std::string> parts = {describe_operation(form) +
                                          pair(" ", form.kernel, form.weights != Weights::None),
                                      pair("stride ", form.stride),
                                      pair("upsample ", form.upsample),
                                      weights.at(size_t(form.weights)),
                                      form.channel_scales ? "channel scales" : "",
                                      form.bias ? "bias" : "",
                                      form.scale ? "scale" : "",
                                      nonlinearities.at(size_t(form.nonlinearity)),
                                      form.transposed ? "transposed" : "",
                                      std::string(form.oddity)};
    std::erase(parts, "");
    return fmt::format("{}", fmt::join(parts, ", "));
}

} // namespace ane::target
