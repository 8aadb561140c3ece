// SPDX-License-Identifier: MIT
// How Apple's programs lay out L2, and pass tensors through it.
#include "tools/ane-selftest/probes/probe.hpp"
#include "tools/ane-selftest/probes/samples.hpp"

#include <fmt/format.h>

namespace ane::selftest {
namespace {

using target::Descriptor;

void tile_skew(Trials& trials) {
    for (const uint32_t skew : {0x10, 0x20, 0x30, 0x50}) {
        Trial& t = trials.add(fmt::format("{} bytes", skew));
        if (skew == 0x20)
            planar_out(t, {t.input(image), t.input(image)}, {}, {.skew = skew});
        else
            convolve_out(t, t.input(image), 16, square(3), {}, {.skew = skew});
    }
}

void top_of_l2(Trials& trials) {
    Trial& t = trials.add();
    ane_l2& l2 = copy_out(t, t.input(image)).registers.l2;
    l2.source_base[0] = ANE_L2_BYTES - image.rows * l2.source_row_stride[0];
}

/// Doubles a tensor on the cores or on the planar engine.
Descriptor& pass(Trial& trial, bool on_cores, const Tensor& from, const Tensor& to) {
    return on_cores ? copy(trial, from, to, {.scale = 2}) : planar(trial, {from}, to, {.scale = 2});
}

/// A result that stays in L2, from each engine to each. `declare` may change how the reader waits.
void each_edge(Trials& trials, bool same_engine,
               const std::function<void(ane_l2&, bool)>& declare) {
    for (const bool from_cores : {true, false})
        for (const bool to_cores : {true, false}) {
            if (from_cores == to_cores && !same_engine)
                continue;
            Trial& t = trials.add(fmt::format("{} to {}", from_cores ? "cores" : "planar",
                                              to_cores ? "cores" : "planar"));
            const Shape shape = {16, 48, 32};
            const Tensor middle = t.resident(shape);
            pass(t, from_cores, t.input(shape), middle);
            declare(pass(t, to_cores, middle, t.output(shape)).registers.l2, from_cores);
        }
}

void l2_resident(Trials& trials) {
    each_edge(trials, true, [](ane_l2&, bool) {});
    Trial& t = trials.add("convolution");
    convolve_out(t, stage(t, t.input({16, 12, 21})), 16, square(3));
    Trial& spaced = trials.add("spaced rows and channels");
    Tensor tensor = spaced.resident({image.channels + 1, image.rows, image.columns + 8});
    tensor.shape = image;
    copy(spaced, spaced.input(image), tensor);
    planar_out(spaced, {spaced.input(image), tensor});
}

void l2_chains(Trials& trials) {
    Trial& cores = trials.add("two convolutions");
    const Tensor middle = cores.resident(image);
    convolve(cores, cores.input(image), middle, square(3));
    convolve_out(cores, middle, image.channels, {});

    Trial& both = trials.add("two sources");
    const Tensor first = stage(both, both.input(image));
    planar_out(both, {first, stage(both, both.input(image))}, {.subtracts = true});

    Trial& reduced = trials.add("reduction");
    const Tensor maxima = reduced.resident({image.channels});
    planar(reduced, {stage(reduced, reduced.input(image))}, maxima,
           {.reduction = ANE_REDUCTION_MAX});
    copy_out(reduced, maxima);
}

void single_wait(Trials& trials) {
    each_edge(trials, true, [](ane_l2& l2, bool from_cores) {
        wait_for_l2(l2, false);
        (from_cores ? l2.source_after_ne_result : l2.source_after_pe_result) = 1;
    });
}

void dependent(Trials& trials) {
    each_edge(trials, false, [](ane_l2& l2, bool from_cores) {
        wait_for_l2(l2, false);
        l2.source_dependent = from_cores ? ANE_DEPENDENT_ON_NE : ANE_DEPENDENT_ON_PE;
    });
}

void in_place(Trials& trials) {
    for (const bool on_cores : {true, false}) {
        Trial& t = trials.add(on_cores ? "cores" : "planar");
        const Tensor tensor = stage(t, t.input(image));
        pass(t, on_cores, tensor, tensor);
        copy_out(t, tensor);
    }
}

void kept_source(Trials& trials) {
    Trial& t = trials.add();
    const Tensor source = t.kept(t.input(image));
    convolve_out(t, source, 16, square(3));
    copy_out(t, source.in_l2());
}

void kept_result(Trials& trials) {
    for (const bool on_cores : {true, false}) {
        Trial& t = trials.add(on_cores ? "cores" : "planar");
        const Tensor result = t.kept(t.output(image));
        pass(t, on_cores, t.input(image), result);
        copy_out(t, result.in_l2());
    }
}

void broadcast(Trials& trials) {
    for (const auto& [label, shape] : {std::pair{"a value for each channel", Shape{16, 1, 1}},
                                       {"a plane", {1, 12, 32}},
                                       {"a column", {16, 12, 1}}}) {
        Trial& t = trials.add(label);
        planar_out(t, {t.input(image), stage(t, t.input(shape))}, {.subtracts = true});
    }
    Trial& t = trials.add("a column as the first source");
    planar_out(t, {stage(t, t.input({16, 12, 1})), t.input(image)}, {.subtracts = true});
}

void gain_offset(Trials& trials) {
    Trial& t = trials.add();
    planar_out(t, {t.input(image), stage(t, t.input({image.channels, 2, 1}))},
               {.gain_offset = true});
}

} // namespace

Probes l2_probes() {
    return {
        {"tile_skew",
         "Spare bytes between a tile buffer's rows change no result",
         {"conv_3x3", "planar_planes"},
         tile_skew},
        {"top_of_l2", "L2 has 2 MiB", {"copy_planes"}, top_of_l2},
        {"l2_resident",
         "A result stays in L2 for a task that waits for every earlier use",
         {"conv_3x3", "post_scale", "planar_planes", "concatenation"},
         l2_resident},
        {"l2_chains",
         "Convolutions and reductions can write L2, and both planar sources can lie there",
         {"l2_resident", "reductions"},
         l2_chains},
        {"single_wait",
         "It is enough to wait for the result of the engine that wrote it",
         {"l2_resident"},
         single_wait},
        {"dependent",
         "A dependent source consumes the other engine's result as it is made",
         {"l2_resident"},
         dependent},
        {"in_place", "A task may overwrite its source in L2", {"l2_resident"}, in_place},
        {"kept_source", "A source can be loaded and left in L2", {"l2_resident"}, kept_source},
        {"kept_result", "A result can be stored and left in L2", {"l2_resident"}, kept_result},
        {"broadcast",
         "A source in L2 is repeated along its short axes",
         {"l2_resident"},
         broadcast},
        {"gain_offset", "Each channel takes an offset and a gain", {"l2_resident"}, gain_offset},
    };
}

} // namespace ane::selftest
