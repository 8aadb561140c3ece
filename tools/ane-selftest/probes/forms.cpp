// SPDX-License-Identifier: MIT
// Sizes and combinations that the compiler may emit, and that no known program has.
#include "tools/ane-selftest/probes/probe.hpp"
#include "tools/ane-selftest/probes/samples.hpp"

#include <fmt/format.h>

#include <cmath>

namespace ane::selftest {
namespace {

/// Dense and depthwise, with each of these windows.
Probe::Build kernels(std::vector<Kernel> windows) {
    return [windows = std::move(windows)](Trials& trials) {
        for (const Kernel& kernel : windows) {
            const std::string size = fmt::format("{}x{}", kernel.rows, kernel.columns);
            const bool sparse = kernel.is_sparse();
            Trial& dense = trials.add(size);
            convolve_out(dense, dense.input({3, 20, 32}), sparse ? sparse_channels : 16, kernel);
            if (sparse)
                continue;
            Trial& own = trials.add("depthwise " + size);
            convolve_out(own, own.input({16, 20, 32}), 16, depthwise(kernel));
        }
    };
}

Probe::Build channel_counts(const Kernel& kernel, std::vector<uint32_t> counts) {
    return [kernel, counts = std::move(counts)](Trials& trials) {
        for (const uint32_t channels : counts) {
            Trial& t = trials.add(fmt::format("{} channels", channels));
            convolve_out(t, t.input({4, 4, 32}), channels, kernel);
        }
    };
}

void uneven_round(Trials& trials) {
    channel_counts(biased({}), {17, 24, 75, 300})(trials);
    Trial& t = trials.add("depthwise");
    convolve_out(t, t.input({21, 4, 32}), 21, biased(depthwise(square(3))));
}

enum class Ending { Relu, Table, Scale, Transpose };

/// With and without a bias, but for the scale, whose order with a bias is another question.
void add_finished(Trials& trials, const char* kind, Kernel kernel, Ending ending) {
    for (const bool bias : {false, true}) {
        if (bias && ending == Ending::Scale)
            continue;
        Trial& t = trials.add(fmt::format("{}{}", kind, bias ? " with a bias" : ""));
        Finish finish = {.scale = ending == Ending::Scale ? 0.25F : 1,
                         .relu = ending == Ending::Relu,
                         .transposed = ending == Ending::Transpose};
        if (ending == Ending::Table)
            finish.table = coarse_table(t.random);
        kernel.bias = bias ? coarse() : Values();
        convolve_out(t, t.input(image), kernel.depthwise ? image.channels : sparse_channels, kernel,
                     finish);
    }
}

void add_combinations(Probes& probes) {
    struct Row {
        Ending ending;
        const char *name, *words, *needs;
    };
    for (const Row& row : {Row{Ending::Relu, "relu", "ReLU", "dense_finish"},
                           {Ending::Table, "table", "a table", "bias_table"},
                           {Ending::Scale, "scale", "a post-scale", "dense_finish"},
                           {Ending::Transpose, "transpose", "transposition", "window_transpose"}}) {
        const Ending ending = row.ending;
        probes.push_back({fmt::format("depthwise_{}", row.name),
                          fmt::format("A depthwise convolution takes {}", row.words),
                          {"depthwise", row.needs},
                          [=](Trials& trials) {
                              add_finished(trials, "depthwise", depthwise(square(3)), ending);
                          }});
        probes.push_back({fmt::format("strided_{}", row.name),
                          fmt::format("A strided convolution takes {}", row.words),
                          {"sparse_padding", probes.back().name},
                          [=](Trials& trials) {
                              add_finished(trials, "dense", square(3, 2), ending);
                              add_finished(trials, "depthwise", depthwise(square(3, 2)), ending);
                          }});
    }
}

void bias_table(Trials& trials) {
    Trial& t = trials.add();
    convolve_out(t, t.input(image), 32, biased({}), {.table = coarse_table(t.random)});
}

void window_transpose(Trials& trials) {
    add_finished(trials, "3x3", square(3), Ending::Transpose);
}

void elementwise_transpose(Trials& trials) {
    Trial& t = trials.add();
    planar_out(t, {t.input(image), t.input(image)}, {.transposed = true});
}

void strips(Trials& trials) {
    const Shape wide = {4, 4, 300};
    Trial& copied = trials.add("copy");
    copy_out(copied, copied.input(wide));
    Trial& plain = trials.add("3x3");
    convolve_out(plain, plain.input(wide), 16, square(3));
    Trial& stride = trials.add("3x3 at stride 2");
    convolve_out(stride, stride.input(wide), sparse_channels, square(3, 2));
}

void planar_strips(Trials& trials) {
    const Shape wide = {2, 3, 1100};
    Trial& sum = trials.add("add");
    planar_out(sum, {sum.input(wide), sum.input(wide)});
    Trial& reduced = trials.add("reduce");
    planar_out(reduced, {reduced.input(wide, coarse(0.5F))}, {.reduction = ANE_REDUCTION_SUM});
}

void tiled_strips(Trials& trials) {
    Trial& t = trials.add();
    convolve_out(t, t.input({4, 7, 300}), 16, square(3), {}, {.tile_height = 3});
}

void buffered_result(Trials& trials) {
    Trial& cores = trials.add("cores");
    convolve_out(cores, cores.input({4, 8, 40}), 16, square(3), {}, {.buffered = true});
    Trial& sum = trials.add("planar");
    planar_out(sum, {sum.input(image), sum.input(image)}, {}, {.buffered = true});
}

void long_axes(Trials& trials) {
    Trial& wide = trials.add("16384 columns");
    copy_out(wide, wide.input({.columns = 16384}));
    Trial& tall = trials.add("16384 rows");
    copy_out(tall, tall.input({.rows = 16384}));
}

void kernel_memory(Trials& trials) {
    constexpr uint32_t each_core = 16;
    constexpr uint32_t inputs = ANE_KERNEL_MEMORY_BYTES / element_bytes / each_core;
    Trial& t = trials.add();
    convolve_out(t, t.input({inputs, 2, 9}, coarse(0.5F)), ANE_CORE_COUNT * each_core,
                 {.one_stream = true});
}

void long_stream(Trials& trials) {
    constexpr uint32_t each_core = 32;
    for (const uint32_t kib : {128, 1024}) {
        Trial& t = trials.add(fmt::format("{} KiB", kib));
        const uint32_t inputs = (kib << 10) / element_bytes / each_core;
        convolve_out(t, t.input({inputs, 1, 1}, coarse(0.5F)), ANE_CORE_COUNT * each_core,
                     {.one_stream = true});
    }
}

void uneven_padding(Trials& trials) {
    for (const uint32_t stride : {1, 2}) {
        for (const uint32_t pad : {0, 2}) {
            Trial& t = trials.add(fmt::format("{} before, at stride {}", pad, stride));
            ane_common& common = convolve_out(t, t.input(image), sparse_channels, square(3, stride))
                                     .registers.common;
            common.pad_left = common.pad_top = pad;
        }
    }
}

void rectified_ops(Trials& trials) {
    for (const auto& [label, op] : {std::pair{"multiply", ANE_PE_OP_MULTIPLY},
                                    {"max", ANE_PE_OP_MAX},
                                    {"min", ANE_PE_OP_MIN}}) {
        Trial& t = trials.add(label);
        planar_out(t, {t.input(image), t.input(image)}, {.op = op, .relu = true});
    }
}

void inverse_rms(Trials& trials) {
    // Each mean square is a power of 4, so that no step rounds.
    const auto powers = [](Random& random, size_t index) {
        return std::ldexp(random() % 2 ? 1.F : -1.F, static_cast<int>(index / 16 % 3));
    };
    for (const bool transposed : {true, false}) {
        Trial& t = trials.add(transposed ? "transposed" : "plain");
        planar_out(t, {t.input({16, 1, 16}, powers)},
                   {.op = ANE_PE_OP_SQUARE_OF_SUM,
                    .reduction = ANE_REDUCTION_SUM,
                    .final_scale = 1.F / 16,
                    .post_function = ANE_POST_FUNCTION_RSQRT,
                    .transposed = transposed});
    }
}

/// Puts a tensor in L2 right after a queue of `bytes`, and looks at it once the queue has served.
void guard_queue(Trial& trial, uint32_t bytes, const std::function<target::Descriptor&()>& task) {
    const uint32_t queue = trial.take_l2(bytes);
    const Tensor witness = stage(trial, trial.input({16, 16, 128}));
    task().registers.l2.result_base = queue;
    copy_out(trial, witness);
}

void queue_size(Trials& trials) {
    constexpr uint32_t channel_bytes = 512;
    for (const uint32_t channels : {16, 64}) {
        Trial& t = trials.add(fmt::format("{} channels", channels));
        guard_queue(
            t, channels * channel_bytes, [&]() -> auto& {
                return convolve_out(t, t.input({4, 8, 128}), channels, {});
            });
    }
}

void planar_queue_size(Trials& trials) {
    Trial& t = trials.add();
    guard_queue(
        t, queue_room, [&]() -> auto& {
            return planar_out(t, {t.input({64, 8, 128})});
        });
}

/// Rows have a 64-byte unit between them, which is judged too.
void row_padding(Trials& trials) {
    constexpr uint32_t unit = ANE_DMA_ALIGNMENT / element_bytes;
    for (const uint32_t columns : {1U, 20U, unit}) {
        Trial& t = trials.add(fmt::format("{} columns", columns));
        const Tensor whole = t.output({16, 4, 2 * unit});
        t.judged = {whole.slice({}, {16, 4, columns}),
                    whole.slice({.column = unit}, {16, 4, unit})};
        const Tensor source = t.input({16, 4, columns});
        if (columns == 20)
            planar(t, {source}, t.judged[0]);
        else
            copy(t, source, t.judged[0]);
    }
}

void source_padding(Trials& trials) {
    const Shape part = {16, 12, 21};
    Trial& window = trials.add("3x3");
    convolve_out(window, window.input(image).slice({}, part), 16, square(3));
    Trial& sum = trials.add("sum");
    planar_out(sum, {sum.input(image).slice({}, part)}, {.reduction = ANE_REDUCTION_SUM});
}

/// Two bands, of which the second overwrites rows of the first.
void l2_ring(Trials& trials) {
    constexpr uint32_t carried = 2;
    for (const bool on_cores : {true, false}) {
        Trial& t = trials.add(on_cores ? "cores" : "planar");
        Tensor window = t.resident({image.channels + 1, image.rows, image.columns});
        window.shape = image;
        Layout ring = window.l2.value_or(Layout{});
        ring.row = ring.channel;
        ring.channel = image.rows * ring.row;
        for (const uint32_t kept : {0U, carried}) {
            Tensor fresh = {{image.channels, image.rows - kept, image.columns}};
            fresh.l2 = Layout{ring.offset({.row = kept}), ring.row, ring.channel, ring.group};
            window.l2 = ring;
            if (on_cores) {
                copy(t, t.input(fresh.shape), fresh);
                convolve_out(t, window, 16, square(3));
            } else {
                planar(t, {t.input(fresh.shape)}, fresh, {.scale = 2});
                planar_out(t, {t.input(image), window});
            }
            ring.base = ring.offset({.row = image.rows - carried});
        }
    }
}

void second_constant(Trials& trials) {
    Trial& t = trials.add();
    planar_out(t, {t.input(image), t.constant(image)}, {.subtracts = true});
}

void second_dependency(Trials& trials) {
    for (int round = 0; round < race_rounds; ++round) {
        Trial& t = trials.add();
        const Tensor computed = t.scratch(image);
        copy(t, t.input(image), computed);
        planar_out(t, {t.input(image), computed});
    }
}

void first_broadcast(Trials& trials) {
    for (const auto& [label, shape] :
         {std::pair{"a row", Shape{16, 1, 32}}, {"one value", {1, 1, 1}}}) {
        Trial& t = trials.add(label);
        planar_out(t, {stage(t, t.input(shape)), t.input(image)}, {.subtracts = true});
    }
}

/// The whole shape is there to be read, in case DMA ignores the broadcast.
void streamed_broadcast(Trials& trials) {
    Trial& t = trials.add();
    planar_out(t, {t.input(image), t.input(image).slice({}, {1, image.rows, image.columns})});
}

Probe::Build computed(uint32_t interleave, uint32_t rounds, uint32_t groups) {
    return [=](Trials& trials) { multiply_computed(trials.add(), interleave, rounds, groups); };
}

} // namespace

Probes form_probes() {
    Probes probes = {
        {"row_padding",
         "A write ends with the 64-byte unit of its last value",
         {"planar_planes", "views"},
         row_padding},
        {"source_padding",
         "What follows a source's row changes no result",
         {"conv_3x3", "reductions"},
         source_padding},
        {"l2_ring",
         "In L2, rows can lie inside channels, and a band can start at any row",
         {"l2_chains"},
         l2_ring},
        {"second_constant",
         "The constants can be the second source",
         {"constant_source", "planar_planes"},
         second_constant},
        {"second_dependency",
         "A declared dependency on DRAM covers the second source",
         {"dram_dependency", "planar_planes"},
         second_dependency},
        {"first_broadcast",
         "The first source can be repeated along rows",
         {"broadcast"},
         first_broadcast},
        {"streamed_broadcast",
         "A broadcast source can come straight from DRAM",
         {"broadcast"},
         streamed_broadcast},
        {"uneven_round",
         "Leftover channels go to the first cores, one each",
         {"bias", "depthwise"},
         uneven_round},
        {"odd_sparse_runs",
         "A sparse stream pads 3, 5 or 6 channels as it does 1 or 2",
         {"sparse_padding"},
         channel_counts(square(3, 2), {48, 80, 96})},
        {"oblong_kernel",
         "A kernel need not be square",
         {"depthwise"},
         kernels({{.rows = 1, .columns = 3}, {.rows = 3}, {.rows = 2, .columns = 3}})},
        {"wide_kernel",
         "A plain kernel can have 4 to 7 columns",
         {"depthwise"},
         kernels({square(4), square(5), square(6), square(7)})},
        {"tall_kernel",
         "A kernel can have up to 15 rows",
         {"oblong_kernel"},
         kernels({{.rows = 9, .columns = 3}, {.rows = 10}, {.rows = 15, .columns = 3}})},
        {"strided_wide_kernel",
         "A wide kernel can be strided",
         {"wide_kernel", "strided"},
         kernels({square(5, 2), square(7, 2)})},
        {"row_stride",
         "Rows can be strided when columns are not",
         {"strided"},
         kernels({{.row_stride = 2}, {.rows = 3, .columns = 3, .row_stride = 2}})},
        {"column_stride",
         "Columns can be strided when rows are not",
         {"strided"},
         kernels({{.column_stride = 2}, {.rows = 3, .columns = 3, .column_stride = 2}})},
        {"uneven_padding", "Padding need not be centred", {"conv_3x3", "strided"}, uneven_padding},
        {"rectified_ops",
         "ReLU follows a product, a maximum or a minimum",
         {"planar_planes"},
         rectified_ops},
        {"inverse_rms",
         "One task squares, averages and takes the reciprocal root",
         {"planar_transpose"},
         inverse_rms},
        {"bias_table", "A convolution takes a bias and a table", {"dense_finish"}, bias_table},
        {"window_transpose",
         "A convolution with a window takes transposition",
         {"conv_3x3", "ne_transpose"},
         window_transpose},
        {"elementwise_transpose",
         "An elementwise result can be transposed",
         {"planar_transpose"},
         elementwise_transpose},
    };
    add_combinations(probes);
    const Probes sizes = {
        {"strips",
         "The cores take a wide row in strips, with a halo by our formula",
         {"conv_3x3", "strided"},
         strips},
        {"planar_strips", "The planar engine takes one in strips", {"reductions"}, planar_strips},
        {"tiled_strips", "A task can have strips and tiles", {"strips", "tiles"}, tiled_strips},
        {"buffered_result",
         "A result can pass through a tile buffer instead of a queue",
         {"conv_3x3", "planar_planes"},
         buffered_result},
        {"queue_size",
         "The cores' queue needs 512 bytes for each channel of a round",
         {"l2_resident"},
         queue_size},
        {"planar_queue_size",
         "The planar engine's queue needs at most 256 KiB",
         {"l2_resident"},
         planar_queue_size},
        {"long_axes", "A tensor can have 16384 rows or columns", {"strips"}, long_axes},
        {"kernel_memory", "A core can reuse 64 KiB of weights", {"products"}, kernel_memory},
        {"long_stream",
         "Weights that serve one work unit need not fit the core's memory",
         {"small_source", "products"},
         long_stream},
        {"kernel_interleave",
         "Computed weights can be one channel for each core",
         {"computed_kernel"},
         computed(1, 1, 1)},
        {"kernel_rounds",
         "Computed weights can last for several rounds",
         {"computed_kernel", "groups"},
         computed(4, 3, 1)},
        {"kernel_groups",
         "Each group can have computed weights",
         {"computed_kernel", "groups"},
         computed(2, 1, 3)},
    };
    probes.insert(probes.end(), sizes.begin(), sizes.end());
    return probes;
}

} // namespace ane::selftest
