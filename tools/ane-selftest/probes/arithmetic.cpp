// SPDX-License-Identifier: MIT
// The order of steps and the rounding between them. Each probe's data is exact in every step but
// the one that it asks about.
#include "tools/ane-selftest/probes/probe.hpp"
#include "tools/ane-selftest/probes/samples.hpp"

#include <cmath>

namespace ane::selftest {
namespace {

/// Their sums are exact in the accumulator, but not in fp16.
Values fine() {
    return multiples(1.F / 64, 2);
}

void bias_order(Trials& trials) {
    Trial& own = trials.add("bias of each channel");
    convolve_out(own, own.input(image), 16, biased({}), {.scale = 0.25F});
    Trial& shared = trials.add("shared bias");
    convolve_out(shared, shared.input(image), 16, {}, {.scale = 0.25F, .shared_bias = 1.5F});
}

void bias_rounding(Trials& trials) {
    Trial& t = trials.add();
    convolve_out(t, t.input(image, fine()), 16, {.weights = fine(), .bias = coarse(8)});
}

void scale_rounding(Trials& trials) {
    Trial& t = trials.add();
    convolve_out(t, t.input(image, fine()), 16, {.weights = fine()}, {.scale = 0.7F});
}

void table_input(Trials& trials) {
    Trial& sum = trials.add("a sum");
    convolve_out(sum, sum.input(image, fine()), 16, {.weights = fine()},
                 {.table = coarse_table(sum.random)});
    Trial& scaled = trials.add("a scaled copy");
    copy_out(scaled, scaled.input(image, uniform(-5, 5)),
             {.scale = 1.4427F, .table = coarse_table(scaled.random)});
}

void line_rounding(Trials& trials) {
    Trial& t = trials.add();
    copy_out(t, t.input(image, uniform(-3, 3)), {.table = lines_table(0.17F, 0.17F, 0.5F, 3)});
}

void planar_order(Trials& trials) {
    Trial& t = trials.add();
    planar_out(t, {t.input(image), t.input(image)}, {.scale = 0.5F, .bias = 1.25F});
}

void planar_relu(Trials& trials) {
    for (const auto& [label, work] : {std::pair{"bias", Planar{.bias = -0.75F, .relu = true}},
                                      {"scale", {.scale = -2, .relu = true}}}) {
        Trial& t = trials.add(label);
        planar_out(t, {t.input(image), t.input(image)}, work);
    }
}

void planar_rounding(Trials& trials) {
    for (const auto& [label, op] :
         {std::pair{"add", ANE_PE_OP_ADD}, {"multiply", ANE_PE_OP_MULTIPLY}}) {
        Trial& t = trials.add(label);
        planar_out(t, {t.input(image, uniform(-4, 4)), t.input(image, uniform(-4, 4))}, {.op = op});
    }
}

void planar_precision(Trials& trials) {
    for (const auto& [label, work] :
         {std::pair{"sum and scale", Planar{.scale = 1.4427F}},
          {"product and bias", {.op = ANE_PE_OP_MULTIPLY, .bias = 0.3F}}}) {
        Trial& t = trials.add(label);
        planar_out(t, {t.input(image, uniform(-4, 4)), t.input(image, uniform(-4, 4))}, work);
    }
}

void planar_range(Trials& trials) {
    Trial& t = trials.add();
    planar_out(
        t, {t.input({16, 1, 64}, multiples(256, 512))},
        {.op = ANE_PE_OP_SQUARE_OF_SUM, .reduction = ANE_REDUCTION_SUM, .final_scale = 1.F / 1024});
}

/// Large values that cancel, with small ones between, leave a sum that no rule has to round.
void sum_rule(Trials& trials) {
    const auto cancelling = [small = multiples(1, 3)](Random& random, size_t index) {
        const float large = std::ldexp(1.F, 9 + static_cast<int>(index / 48 % 6));
        return index % 3 == 0 ? large : index % 3 == 1 ? small(random, index) : -large;
    };
    for (const auto& [label, shape] :
         {std::pair{"one row", Shape{24, 1, 48}}, {"rows of six", {24, 8, 6}}}) {
        Trial& t = trials.add(label);
        planar_out(t, {t.input(shape, cancelling)}, {.reduction = ANE_REDUCTION_SUM});
    }
}

void mean_scale(Trials& trials) {
    Trial& t = trials.add();
    planar_out(t, {t.input({64, 7, 7})}, {.reduction = ANE_REDUCTION_SUM, .final_scale = 1.F / 49});
}

void epsilon(Trials& trials) {
    // With the epsilon, each mean is a power of 4, whose root even a table gives exactly.
    const auto means = [](Random&, size_t index) {
        return std::ldexp(4.F, 2 * static_cast<int>(index / 16 % 3)) - 3;
    };
    Trial& t = trials.add();
    planar_out(t, {t.input({16, 1, 16}, means)},
               {.reduction = ANE_REDUCTION_SUM,
                .final_scale = 1.F / 16,
                .epsilon = 3,
                .post_function = ANE_POST_FUNCTION_RSQRT});
}

void post_functions(Trials& trials) {
    for (const auto& [label, function] : {std::pair{"reciprocal", ANE_POST_FUNCTION_RECIPROCAL},
                                          {"rsqrt", ANE_POST_FUNCTION_RSQRT}}) {
        Trial& t = trials.add(label);
        const auto positive = [values = multiples(1, 255)](Random& random, size_t index) {
            return std::abs(values(random, index));
        };
        planar_out(t, {t.input({64, 1, 64}, positive)},
                   {.reduction = ANE_REDUCTION_SUM, .post_function = function});
    }
}

} // namespace

Probes arithmetic_probes() {
    return {
        {"bias_order", "The bias is added before the post-scale", {"dense_finish"}, bias_order},
        {"bias_rounding",
         "A sum is not rounded before its bias",
         {"bias", "products"},
         bias_rounding},
        {"scale_rounding",
         "A sum is not rounded before the post-scale",
         {"dense_finish", "products"},
         scale_rounding},
        {"table_input",
         "A table's input is rounded to fp16",
         {"dense_finish", "products", "interpolation"},
         table_input},
        {"line_rounding", "A table's lines are rounded once", {"table_lines"}, line_rounding},
        {"planar_order",
         "The planar engine scales before it adds its bias",
         {"planar_planes"},
         planar_order},
        {"planar_relu", "Its ReLU follows both", {"planar_planes"}, planar_relu},
        {"planar_rounding", "It rounds ties away from zero", {"planar_planes"}, planar_rounding},
        {"planar_precision",
         "It keeps fp32's precision between steps",
         {"planar_rounding"},
         planar_precision},
        {"planar_range", "It sums squares that fp16 could not hold", {"reductions"}, planar_range},
        {"sum_rule", "It adds in fours, keeping 12 bits of the larger", {"reductions"}, sum_rule},
        {"mean_scale", "A mean's 1/n has fp32's precision", {"reductions"}, mean_scale},
        {"epsilon", "Epsilon is added to the scaled sum", {"reductions"}, epsilon},
        {"post_functions",
         "A sum's reciprocal and its root are exact until the last rounding",
         {"reductions", "sum_rule"},
         post_functions},
    };
}

} // namespace ane::selftest
