// SPDX-License-Identifier: MIT
#include "tools/ane-selftest/probes/probe.hpp"

#include <array>

namespace ane::selftest {

Finding Probe::run(Bench& bench) const {
    Trials trials(name);
    if (const auto* examine = std::get_if<Examine>(&work))
        return (*examine)(bench, trials);
    std::get<Build>(work)(trials);
    return bench.compare(trials, name);
}

const std::vector<Stage>& stages() {
    static const std::vector<Stage> all = {
        {"Reported to work on silicon", Evidence::Silicon, silicon_probes()},
        {"Seen in the output of Apple's compiler", Evidence::Apple, apple_probes()},
        {"Guesses about arithmetic", Evidence::Guess, arithmetic_probes()},
        {"Guesses about the forms of tasks", Evidence::Guess, form_probes()},
        {"Guesses about compressed weights", Evidence::Guess, weight_probes()},
        {"Guesses of the driver", Evidence::Guess, driver_probes(), true},
        {"With a deliberate hang", Evidence::Guess, hanging_probes(), true},
    };
    return all;
}

std::span<const Unprobed> unprobed() {
    constexpr const char* unused = "nothing relies on it";
    constexpr const char* refused = "nothing relies on it, and the driver refuses it";
    constexpr const char* unseen = "the driver works either way, and no ioctl shows it";
    constexpr const char* dangerous = "trying it can hang or reset the SoC";
    static constexpr std::array<Unprobed, 18> all = {{
        {"Comparisons, reduction by minimum, other padding and NE modes", unused},
        {"8-bit data, uint8 weights, matrix bias, shifts", unused},
        {"Dilation, stride 3, upsampled rows, transposed convolution", unused},
        {"ReLU on planar source 1; a transposed source; a negative table exponent", unused},
        {"Result rows that overlap; whether row padding is zeroed", unused},
        {"Sizes and combinations other than those tried, such as 65,536 channels",
         "probes are small; `ane-run --compare` checks a whole model"},
        {"The order of additions, and infinite products", "they matter only after an overflow"},
        {"Windowed pooling, depth, group reuse, extra streams, pixel offsets", refused},
        {"The meaning of spl, spill slots, cache hints and unnamed bits",
         "every probe gives them Apple's values"},
        {"Which queue's priority wins, and whether two rung queues interleave",
         "the driver chooses in software, and rings one queue at a time"},
        {"The depth of the event FIFOs, other event codes, the unit of timestamps", unseen},
        {"When the idle bit drops; how many doorbells are held; what the status words mean",
         unseen},
        {"Whether L2 survives a power cycle", "it matters only with scrub=0, when `clearing` asks"},
        {"What an address-space switch costs", unused},
        {"ABORT, and the power manager's reset bit", "the driver uses neither"},
        {"Bursts to registers outside the datapath", dangerous},
        {"DART faults: writes to read-only pages, which unit uses which DART, the hang after one",
         dangerous},
        {"How far DMA reads past the end of a buffer", dangerous},
    }};
    return all;
}

} // namespace ane::selftest
