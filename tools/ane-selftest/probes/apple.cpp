// SPDX-License-Identifier: MIT
// Forms that Apple's compiler emits. That they work is certain; that we read them rightly is not.
#include "tools/ane-selftest/probes/probe.hpp"
#include "tools/ane-selftest/probes/samples.hpp"

#include <fmt/format.h>

#include <cmath>

namespace ane::selftest {
namespace {

void planar_planes(Trials& trials) {
    Trial& difference = trials.add("subtract");
    planar_out(difference, {difference.input(image), difference.input(image)}, {.subtracts = true});
    Trial& residual = trials.add("add and ReLU");
    planar_out(residual, {residual.input(image), residual.input(image)}, {.relu = true});
    Trial& rectified = trials.add("ReLU on source 2");
    planar_out(rectified, {rectified.input(image), rectified.input(image)})
        .registers.l2.source_relu[1] = 1;
    for (const auto& [label, work] : {std::pair{"copy", Planar{}},
                                      {"scale", {.scale = -1.5F}},
                                      {"bias", {.bias = 0.75F}},
                                      {"abs", {.absolute = true}}}) {
        Trial& t = trials.add(label);
        planar_out(t, {t.input(image)}, work);
    }
}

void views(Trials& trials) {
    Trial& sliced = trials.add("slice");
    copy_out(sliced, sliced.input({20, 16, 96}).slice({0, 3, 2, 32}, {16, 12, 32}));
    Trial& permuted = trials.add("rows as channels");
    Tensor view = permuted.input({12, 16, 32});
    std::swap(view.shape.channels, view.shape.rows);
    std::swap(view.dram->channel, view.dram->row);
    copy_out(permuted, view);
}

void groups(Trials& trials) {
    const Shape shape = {8, 10, 16, 3};
    Trial& grouped = trials.add("convolution");
    convolve_out(grouped, grouped.input(shape), 32, biased(square(3)));
    Trial& batch = trials.add("planar");
    planar_out(batch, {batch.input(shape), batch.input(shape)});
}

void finished_convolution(Trials& trials) {
    for (const auto& [label, finish] : {std::pair{"ReLU", Finish{.relu = true}},
                                        {"scale", {.scale = 0.25F}},
                                        {"shared bias", {.shared_bias = 1.5F}}}) {
        Trial& t = trials.add(label);
        convolve_out(t, t.input(image), 16, finish.relu ? biased({}) : Kernel{}, finish);
    }
    Trial& t = trials.add("table");
    convolve_out(t, t.input(image), 16, {}, {.table = coarse_table(t.random)});
}

void strided(Trials& trials) {
    Trial& t = trials.add();
    convolve_out(t, t.input(image), sparse_channels, biased(square(3, 2)));
}

void skipped_zeros(Trials& trials) {
    Trial& t = trials.add();
    Kernel kernel = square(3, 2);
    kernel.skips_zeros = true;
    kernel.weights = [weights = coarse(1)](Random& random, size_t index) {
        return random() % 3 == 0 ? 0 : weights(random, index);
    };
    convolve_out(t, t.input(image), sparse_channels, kernel);
}

void sparse_padding(Trials& trials) {
    for (const auto& [label, channels] : {std::pair{"1 for each core", 16}, {"2", 32}}) {
        Trial& t = trials.add(label);
        convolve_out(t, t.input(image), channels, square(3, 2));
    }
    Trial& t = trials.add("depthwise");
    convolve_out(t, t.input(image), image.channels, biased(depthwise(square(3, 2))));
}

void small_source(Trials& trials) {
    for (const auto& [size, channels] : {std::pair{8U, 64U}, {7, 16}, {1, 512}}) {
        Trial& t = trials.add(fmt::format("{0}x{0}", size));
        convolve_out(t, t.input({16, size, size}), channels, square(size > 1 ? 3 : 1));
    }
    Trial& t = trials.add("depthwise");
    convolve_out(t, t.input({32, 7, 7}), 32, depthwise(square(3)));
}

void small_sparse(Trials& trials) {
    for (const uint32_t channels : {16, 64}) {
        Trial& t = trials.add(fmt::format("{} channels", channels));
        convolve_out(t, t.input({16, 16, 16}), channels, square(3, 2));
    }
}

void upsampling(Trials& trials) {
    Kernel kernel = depthwise({.rows = 9, .columns = 9, .column_stride = 2, .upsampling = 2});
    Trial& square = trials.add("9x9");
    convolve_out(square, square.input(image), image.channels, kernel);
    kernel.rows = 1;
    Trial& row = trials.add("1x9 with a bias");
    convolve_out(row, row.input(image), image.channels, biased(kernel));
}

void ne_transpose(Trials& trials) {
    Trial& copied = trials.add("copy");
    copy_out(copied, copied.input({48, 3, 32}), {.transposed = true});
    Trial& product = trials.add("product");
    convolve_out(product, product.input({32, 1, 64}), 64, biased({}),
                 {.relu = true, .transposed = true});
}

void reductions(Trials& trials) {
    for (const auto& [label, kind] :
         {std::pair{"sum", ANE_REDUCTION_SUM}, {"max", ANE_REDUCTION_MAX}}) {
        Trial& plane = trials.add(label);
        planar_out(plane, {plane.input({16, 7, 20})}, {.reduction = kind});
        Trial& rows = trials.add(fmt::format("{} of negative rows", label));
        planar_out(rows, {rows.input({8, 1, 20, 4}, repeating({-3, -1, -2.5F, -7, -4, -2, -9}))},
                   {.reduction = kind});
    }
}

void planar_transpose(Trials& trials) {
    Trial& t = trials.add();
    planar_out(t, {t.input({8, 1, 64, 8})}, {.reduction = ANE_REDUCTION_SUM, .transposed = true});
}

void channel_reductions(Trials& trials) {
    for (const auto& [label, mode] :
         {std::pair{"max", ANE_OP_MODE_MAX}, {"sum", ANE_OP_MODE_MAC}}) {
        Trial& t = trials.add(label);
        const Tensor sum = t.output({1, image.rows, image.columns});
        ane_datapath& task = copy(t, t.input(image), sum).registers;
        task.ne.op_mode = mode;
        task.common.unicast_channels = image.channels;
        if (mode == ANE_OP_MODE_MAX)
            task.l2.padding = ANE_PADDING_NEGATIVE_INFINITY;
    }
}

void table_lines(Trials& trials) {
    for (const auto& [label, table] : {std::pair{"leaky", lines_table(0.125F, 1, 0, INFINITY)},
                                       {"clamped", lines_table(0.5F, 0.5F, 0.5F, 1)}}) {
        Trial& t = trials.add(label);
        copy_out(t, t.input(image), {.table = table});
    }
    Trial& t = trials.add("beyond the knots");
    const ane_table knots = coarse_table(t.random);
    ane_table table = lines_table(0.25F, -0.5F, 1, 12);
    std::ranges::copy(knots.knots, table.knots);
    table.exponent = knots.exponent;
    copy_out(t, t.input(image, coarse(14)), {.table = table});
}

void table_modes(Trials& trials) {
    const auto add = [&](const char* label, ane_table table, float low, float high,
                         uint32_t symmetry, const Values& values) {
        table.low_value = to_half(low);
        table.high_value = to_half(high);
        table.symmetry = symmetry;
        table.unknown_3 = table.mode == ANE_TABLE_MODE_EXP2;
        Trial& t = trials.add(label);
        copy_out(t, t.input(image, values), {.table = table});
    };
    const auto root = [](uint32_t mode, double power) {
        return make_table(0, INFINITY, mode, 4,
                          [=](double i) { return i < 8 ? 0 : std::pow(i / 16, power); });
    };
    add("exp2", make_table(-25, 16, ANE_TABLE_MODE_EXP2, 5, [](double i) { return exp2(i / 32); }),
        0, INFINITY, ANE_TABLE_SYMMETRY_NONE, uniform(-12, 12));
    add("sqrt", root(ANE_TABLE_MODE_SQRT, 0.5), 0, INFINITY, ANE_TABLE_SYMMETRY_ZERO_IF_NEGATIVE,
        uniform(-1, 40));
    add("rsqrt", root(ANE_TABLE_MODE_RSQRT, -0.5), INFINITY, 0, ANE_TABLE_SYMMETRY_ZERO_IF_NEGATIVE,
        uniform(-1, 40));
    add("reciprocal",
        make_table(0, INFINITY, ANE_TABLE_MODE_RECIPROCAL, 6,
                   [](double i) { return 64 / (32 + i); }),
        INFINITY, 0, ANE_TABLE_SYMMETRY_ODD, uniform(-20, 20));
}

void constant_source(Trials& trials) {
    Trial& t = trials.add();
    copy_out(t, t.constant(image));
}

void tiles(Trials& trials) {
    const Shape tall = {8, 40, 32};
    Trial& plain = trials.add("convolution");
    convolve_out(plain, plain.input(tall), 16, square(3), {}, {.tile_height = 12});
    Trial& stride = trials.add("strided");
    convolve_out(stride, stride.input(tall), sparse_channels, square(3, 2), {}, {.tile_height = 8});
    Trial& sum = trials.add("planar");
    planar_out(sum, {sum.input(tall), sum.input(tall)}, {}, {.tile_height = 16});
}

void narrow_units(Trials& trials) {
    Trial& t = trials.add();
    convolve_out(t, t.input({16, 12, 16}), 16, square(3), {}, {.narrow = true});
}

void computed_kernel(Trials& trials) {
    for (int round = 0; round < race_rounds; ++round) {
        const uint32_t interleave = 2 << round % 2;
        multiply_computed(trials.add(fmt::format("interleave {}", interleave)), interleave, 1, 1);
    }
}

} // namespace

Probes apple_probes() {
    Probes probes = {
        {"planar_planes",
         "The planar engine subtracts, scales, offsets and rectifies whole planes",
         {"elementwise"},
         planar_planes},
        {"views", "Bases and strides slice and permute a source", {"copy_planes"}, views},
        {"groups",
         "Groups have their own weights, and serve as a batch",
         {"conv_3x3", "bias", "planar_planes"},
         groups},
        {"dense_finish",
         "A dense convolution takes ReLU, a post-scale, a shared bias or a table",
         {"bias", "relu", "post_scale", "table"},
         finished_convolution},
        {"strided", "A 3x3 kernel at stride 2 is in phases", {"sparse", "bias"}, strided},
        {"skipped_zeros", "A sparse stream may leave zeros out", {"strided"}, skipped_zeros},
        {"sparse_padding",
         "A sparse stream pads each tap's weights to a multiple of 2",
         {"strided", "depthwise"},
         sparse_padding},
        {"small_source", "Small-source mode works up to 8 x 8", {"depthwise"}, small_source},
        {"small_sparse",
         "In that mode, a sparse stream pads to a multiple of 4",
         {"small_source", "sparse_padding"},
         small_sparse},
        {"upsampling",
         "A kernel of 9 columns works as two results at stride 2",
         {"sparse_padding"},
         upsampling},
        {"ne_transpose", "The cores swap channels and columns", {"dense_finish"}, ne_transpose},
        {"reductions", "A plane reduces to its sum or maximum", {"planar_planes"}, reductions},
        {"planar_transpose", "Reduced channels can form a row", {"reductions"}, planar_transpose},
        {"channel_reductions",
         "The cores reduce channels to their sum or maximum",
         {"copy_planes"},
         channel_reductions},
        {"table_lines", "A table applies its bounds, then its lines", {"table"}, table_lines},
        {"table_modes",
         "Tables take the exponent apart for exp2, the roots and the reciprocal",
         {"interpolation"},
         table_modes},
        {"constant_source", "The constants can be a source", {"copy_planes"}, constant_source},
        {"tiles",
         "A task takes its rows in several tiles",
         {"conv_3x3", "strided", "planar_planes"},
         tiles},
        {"narrow_units", "Work units may be narrower and taller", {"conv_3x3"}, narrow_units},
        {"computed_kernel",
         "A convolution waits for weights that the task before it writes",
         {"conv_1x1", "planar_planes", "concatenation"},
         computed_kernel},
    };
    std::ranges::move(l2_probes(), std::back_inserter(probes));
    return probes;
}

} // namespace ane::selftest
