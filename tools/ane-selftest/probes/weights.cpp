// SPDX-License-Identifier: MIT
// Compressed weights, of which only field names and the order of a stream's parts are known.
#include "tools/ane-selftest/probes/probe.hpp"
#include "tools/ane-selftest/probes/samples.hpp"

namespace ane::selftest {
namespace {

constexpr uint32_t channels = 64;

Values whole_numbers(int low, int high) {
    return [=](Random& random, size_t) { return float(low + int(random() % (high - low + 1))); };
}

/// Exact, wherever they are applied.
Values exact_scales() {
    return repeating({0.5F, 2, 0.25F, 1});
}

Kernel int8(Kernel kernel) {
    kernel.storage = Kernel::Storage::Int8;
    kernel.weights = whole_numbers(-128, 127);
    return kernel;
}

/// All cores have the same palette. Entry 0 is zero, for the taps that a stride adds.
Kernel indexed(Kernel kernel) {
    kernel.storage = Kernel::Storage::Indexed;
    kernel.weights = whole_numbers(0, (1 << kernel.index_bits) - 1);
    kernel.palette = [](Random&, size_t entry) { return float(int(entry * 5 + 11) % 23 - 11) / 4; };
    return kernel;
}

Kernel scaled(Kernel kernel) {
    kernel.scales = exact_scales();
    return kernel;
}

void add_layer(Trials& trials, const char* label, const Kernel& kernel, const Finish& finish = {},
               const Values& source = coarse()) {
    Trial& t = trials.add(label);
    convolve_out(t, t.input(image, source), channels, kernel, finish);
}

void channel_scales(Trials& trials) {
    add_layer(trials, "alone", scaled({}));
    add_layer(trials, "with a post-scale and ReLU", scaled({}), {.scale = 0.25F, .relu = true});
}

void scale_place(Trials& trials) {
    add_layer(trials, "", {.weights = multiples(1.F / 64, 2), .scales = uniform(0.5F, 1)});
}

void int8_weights(Trials& trials) {
    add_layer(trials, "1x1", int8({}));
    add_layer(trials, "3x3 with scales", scaled(int8(square(3))));
    add_layer(trials, "subnormal source", int8({}), {}, multiples(0x1p-16F, 0x1p-14F));
}

void indexed_weights(Trials& trials) {
    add_layer(trials, "1x1 with a bias", biased(indexed({})));
    add_layer(trials, "3x3 with scales", scaled(indexed(square(3))));
    add_layer(trials, "8 bits", biased(indexed({.index_bits = 8})));
}

void core_palettes(Trials& trials) {
    Kernel kernel = indexed({});
    kernel.palette = coarse();
    add_layer(trials, "", kernel);
}

void dense_stride(Trials& trials) {
    Kernel kernel = square(3, 2);
    kernel.always_dense = true;
    add_layer(trials, "int8", int8(kernel));
    add_layer(trials, "palette", indexed(kernel));
}

} // namespace

Probes weight_probes() {
    return {
        {"channel_scales",
         "A run's weights can follow an fp16 scale for each of its channels",
         {"dense_finish"},
         channel_scales},
        {"scale_place",
         "A channel's scale multiplies its sum, not each weight",
         {"channel_scales", "scale_rounding"},
         scale_place},
        {"int8_weights",
         "int8 weights are whole numbers in two's complement, in the order of fp16 ones",
         {"channel_scales", "conv_3x3"},
         int8_weights},
        {"indexed_weights",
         "Indices of 4 or 8 bits follow a palette, in the order of fp16 weights",
         {"channel_scales", "conv_3x3", "bias"},
         indexed_weights},
        {"core_palettes",
         "Each core can have a palette of its own",
         {"indexed_weights"},
         core_palettes},
        {"dense_stride",
         "A strided layer of compressed weights need not be sparse",
         {"int8_weights", "indexed_weights", "strided"},
         dense_stride},
    };
}

} // namespace ane::selftest
