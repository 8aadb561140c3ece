// SPDX-License-Identifier: MIT
#include "tools/ane-selftest/trial/trial.hpp"

#include "compiler/support/error.hpp"

#include <cstring>

namespace ane::selftest {
namespace {

/// Between tensors, so that a write that goes too far harms only the probe that looks for it.
constexpr uint32_t gap_bytes = 256;

} // namespace

uint32_t Trial::take(uint32_t bar, uint32_t bytes, Half filler) {
    std::vector<Half>& image = memory[bar];
    const auto base = static_cast<uint32_t>(image.size() * element_bytes);
    image.resize((base + round_up(bytes, ANE_DMA_ALIGNMENT) + gap_bytes) / element_bytes, filler);
    return base;
}

Tensor Trial::place(uint32_t bar, const Shape& shape, Half filler) {
    Layout layout = {.row = round_up(shape.columns * element_bytes, ANE_DMA_ALIGNMENT)};
    layout.channel = shape.rows * layout.row;
    layout.group = shape.channels * layout.channel;
    layout.base = take(bar, shape.groups * layout.group, filler);
    return {.shape = shape, .dram = layout, .bar = bar};
}

Tensor Trial::filled(uint32_t bar, const Shape& shape, const Values& values) {
    const Tensor tensor = place(bar, shape, 0);
    Half* row = &memory[bar][tensor.dram->base / element_bytes];
    for (size_t first = 0; first < shape.size(); first += shape.columns) {
        for (size_t column = 0; column < shape.columns; ++column)
            row[column] = to_half(values(random, first + column));
        row += tensor.dram->row / element_bytes;
    }
    return tensor;
}

Tensor Trial::input(const Shape& shape, const Values& values) {
    return filled(input_bar, shape, values);
}

Tensor Trial::constant(const Shape& shape) {
    return filled(ANE_BAR_CONSTANTS, shape, coarse());
}

Tensor Trial::scratch(const Shape& shape) {
    return place(ANE_BAR_SCRATCH, shape, unwritten);
}

Tensor Trial::output(const Shape& shape) {
    return judged.emplace_back(place(output_bar, shape, unwritten));
}

Tensor Trial::resident(const Shape& shape) {
    return kept({.shape = shape});
}

// Channels lie inside rows, as in Apple's programs.
Tensor Trial::kept(Tensor tensor) {
    Layout layout = {.channel = round_up(tensor.shape.columns * element_bytes, ANE_L2_ALIGNMENT)};
    layout.row = tensor.shape.channels * layout.channel;
    layout.group = tensor.shape.rows * layout.row;
    layout.base = take_l2(tensor.shape.groups * layout.group);
    tensor.l2 = layout;
    return tensor;
}

uint32_t Trial::add_stream(std::span<const std::byte> stream) {
    const uint32_t base = take(ANE_BAR_CONSTANTS, stream.size(), 0);
    std::memcpy(&memory[ANE_BAR_CONSTANTS][base / element_bytes], stream.data(), stream.size());
    return base;
}

uint32_t Trial::take_l2(uint32_t bytes) {
    ensure(bytes <= ANE_L2_BYTES - l2_used_, "a trial fits in L2");
    l2_used_ += bytes;
    return l2_used_ - bytes;
}

Trials::Trials(std::string_view probe) {
    std::seed_seq seed(probe.begin(), probe.end());
    seeds_.seed(seed);
}

} // namespace ane::selftest
