// SPDX-License-Identifier: MIT
// A datapath with some memory, and a task under construction.
#pragma once

#include "libane/mock/datapath/datapath.hpp"
#include "tests/libane/datapath/reference.hpp"

#include <functional>
#include <string>

namespace rig {

using reference::Bits;
using Bytes = std::vector<uint8_t>;

constexpr uint16_t one = 0x3c00, infinity = 0x7c00, minus_infinity = 0xfc00;
constexpr uint32_t weight_bar = 1, result_bar = 4, first_bar = 5, second_bar = 6;

struct Dims {
    uint32_t groups, channels, height, width;

    size_t size() const { return size_t{groups} * channels * height * width; }
};

constexpr uint32_t align(uint32_t value, uint32_t unit) {
    return (value + unit - 1) / unit * unit;
}

/// One buffer for each BAR; anything outside them faults.
class Memory : public ane::mock::Bus {
public:
    static constexpr uint32_t bar_spacing = 1 << 26;

    void read(uint32_t address, std::span<std::byte> into) override;
    void write(uint32_t address, std::span<const std::byte> from) override;
    /// The first `count` halfwords of a buffer.
    Bits halves(uint32_t bar, size_t count) const;

    std::array<Bytes, ANE_BAR_COUNT> buffers;

private:
    uint8_t* locate(uint32_t address, size_t bytes);
};

struct Rig : ane_datapath {
    explicit Rig(unsigned threads = 1);

    /// Each starts a valid task from DRAM to DRAM, with no operands yet.
    void start_copy(Dims dims);
    void start_planar(Dims dims, uint32_t task_type);

    /// Streams source `index` from a new buffer that holds `values`, with NaN between the rows.
    void give_source(unsigned index, Dims dims, const Bits& values);
    /// Streams the result to a new buffer.
    void expect_result(Dims dims);
    /// Takes source `index` from L2, or leaves the result there, with channels inside rows.
    void source_in_l2(unsigned index, Dims dims, uint32_t base);
    void result_in_l2(Dims dims, uint32_t base);
    /// Gives each core its stream; an empty one is off.
    void give_streams(const std::vector<Bytes>& streams);

    /// Writes the registers and executes them, as the next task of one job.
    ane::mock::Outcome run();
    /// Runs, and returns the values in the buffer of expect_result().
    Bits results();
    /// Runs, and returns the Fault's message; empty if there is none.
    std::string fault();
    /// Runs a task that copies `values` to L2.
    void fill_l2(Dims dims, const Bits& values, uint32_t base);
    /// Runs a task that copies them back.
    Bits read_l2(Dims dims, uint32_t base);

    ane_header header{};
    ane::mock::Bars bars{};
    Memory memory;
    ane::mock::Datapath datapath;

private:
    void start(Dims dims);
    void enable_source_dma();

    Dims result_dims_{};
};

void append(Bytes& bytes, const Bits& values);
/// Fails the test at the first difference.
void assert_same(const Bits& got, const Bits& want);
/// Runs `body` once for each instruction set that is compiled in and that this processor has.
void on_every_target(const std::function<void()>& body);

} // namespace rig
