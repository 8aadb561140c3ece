// SPDX-License-Identifier: MIT
// What others have reported from an M1. If one of these fails, suspect the driver or the mock.
#include "tools/ane-selftest/probes/probe.hpp"
#include "tools/ane-selftest/probes/samples.hpp"

#include <cmath>

namespace ane::selftest {
namespace {

void plain_copy(Trials& trials) {
    Trial& t = trials.add();
    copy_out(t, t.input({.columns = 77}));
}

void copy_planes(Trials& trials) {
    Trial& t = trials.add();
    copy_out(t, t.input(image, uniform(-1000, 1000)));
}

void relu(Trials& trials) {
    Trial& t = trials.add();
    copy_out(t, t.input(image), {.relu = true});
}

void post_scale(Trials& trials) {
    Trial& t = trials.add();
    copy_out(t, t.input(image), {.scale = -1.5F});
}

void elementwise(Trials& trials) {
    for (const auto& [label, op] : {std::pair{"add", ANE_PE_OP_ADD},
                                    {"multiply", ANE_PE_OP_MULTIPLY},
                                    {"max", ANE_PE_OP_MAX},
                                    {"min", ANE_PE_OP_MIN},
                                    {"square of sum", ANE_PE_OP_SQUARE_OF_SUM}}) {
        Trial& t = trials.add(label);
        planar_out(t, {t.input({.channels = 64}), t.input({.channels = 64})}, {.op = op});
    }
}

Probe::Build convolution(uint32_t channels, const Kernel& kernel) {
    return [=](Trials& trials) {
        Trial& t = trials.add();
        convolve_out(t, t.input(image), channels, kernel);
    };
}

void concatenation(Trials& trials) {
    Trial& t = trials.add();
    const Tensor whole = t.output({2 * image.channels, image.rows, image.columns});
    for (const uint32_t channel : {0U, image.channels})
        copy(t, t.input(image), whole.slice({.channel = channel}, image));
}

void dram_dependency(Trials& trials) {
    for (int round = 0; round < race_rounds; ++round) {
        Trial& t = trials.add();
        const Tensor first = t.scratch(image), second = t.scratch(image);
        copy(t, t.input(image), first);
        copy(t, first, second, {.scale = 2});
        copy_out(t, second);
    }
}

void products(Trials& trials) {
    for (const auto& [label, limit] : {std::pair{"ordinary", 1.F}, {"tiny", 0.02F}}) {
        Trial& t = trials.add(label);
        convolve_out(t, t.input({64, 4, 32}, uniform(-limit, limit)), 16,
                     {.weights = uniform(-limit, limit)});
    }
}

void overflow(Trials& trials) {
    Trial& t = trials.add();
    convolve_out(t, t.input({256, 1, 16}, repeating({127.9375F, 128, -128, -128.125F})), 16,
                 {.weights = repeating({1})});
}

void special_values(Trials& trials) {
    constexpr float least = 0x1p-24F;
    Trial& sums = trials.add("add");
    planar_out(sums, {sums.input({.channels = 64}, repeating({NAN, INFINITY, least, 65000})),
                      sums.input({.channels = 64}, repeating({0, -INFINITY, 0, 65000}))});
    Trial& maxima = trials.add("max");
    planar_out(maxima,
               {maxima.input({.channels = 64}, repeating({NAN, -INFINITY})),
                maxima.input({.channels = 64})},
               {.op = ANE_PE_OP_MAX});
}

void table(Trials& trials) {
    Trial& t = trials.add();
    copy_out(t, t.input(image), {.table = coarse_table(t.random)});
}

void interpolation(Trials& trials) {
    Trial& t = trials.add();
    copy_out(t, t.input(image, uniform(-4.5F, 4.5F)), {.table = tanh_table()});
}

} // namespace

Probes silicon_probes() {
    return {
        {"copy", "A job copies one row, and its end is reported", {}, plain_copy},
        {"copy_planes", "All cores copy rows and channels", {}, copy_planes},
        {"relu", "A copy applies ReLU", {"copy_planes"}, relu},
        {"post_scale", "A copy applies the post-scale", {"copy_planes"}, post_scale},
        {"elementwise", "The planar engine combines two tensors", {}, elementwise},
        {"conv_1x1", "A dense 1x1 convolution works", {"copy_planes"}, convolution(64, square(1))},
        {"conv_3x3", "A padded 3x3 one works", {"conv_1x1"}, convolution(16, square(3))},
        {"depthwise", "A depthwise one works", {"conv_3x3"}, convolution(16, depthwise(square(3)))},
        {"bias", "Each channel gets its bias", {"conv_1x1"}, convolution(64, biased(square(1)))},
        {"sparse",
         "A 1x1 convolution at stride 2 reads a sparse stream that stores its zeros",
         {"conv_1x1"},
         convolution(sparse_channels, square(1, 2))},
        {"concatenation", "Two tasks fill one tensor", {"copy_planes"}, concatenation},
        {"dram_dependency",
         "A task that declares so waits for an earlier one's write to DRAM",
         {"concatenation", "post_scale"},
         dram_dependency},
        {"products", "Products and sums are rounded as measured", {"conv_1x1"}, products},
        {"overflow", "A sum is infinite outside [-32768, 32768)", {"conv_1x1"}, overflow},
        {"special_values",
         "NaN reads as +inf, inf - inf is 0, and subnormals are kept",
         {"elementwise"},
         special_values},
        {"table", "A copy looks its values up in a table", {"copy_planes"}, table},
        {"interpolation", "Between knots, a table rounds as measured", {"table"}, interpolation},
    };
}

} // namespace ane::selftest
