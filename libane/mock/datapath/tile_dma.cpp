// SPDX-License-Identifier: MIT
#include "libane/mock/datapath/tile_dma.hpp"

#include "libane/mock/datapath/elements.hpp"

namespace ane::mock {
namespace {

constexpr size_t burst_bytes = 16384;

struct Line {
    size_t group, plane, y;
};

class Surface {
public:
    explicit Surface(const Operand& operand)
        : operand_(operand), lines_(operand.lines()), line_bytes_(operand.line_bytes()) {
        require_addressable(operand.name, operand.dram.end(lines_, line_bytes_));
    }

    size_t line_count() const { return lines_.planes() * lines_.height; }
    size_t line_cost() const { return line_bytes_ / sizeof(Half); }
    bool lines_are_apart() const { return operand_.dram.nests(lines_, line_bytes_); }

    /// Cuts lines [first, end) into bursts of adjacent ones, and calls
    /// `visit(address, first line, staging)` with room for each burst's bytes.
    template <typename Visit>
    void for_each_burst(size_t first, size_t end, const Visit& visit) const {
        thread_local Buffer<std::byte> staging;
        staging.make_room(burst_bytes + line_bytes_);
        const size_t plane = first / lines_.height;
        Line line{plane / lines_.channels, plane % lines_.channels, first % lines_.height};
        while (first < end) {
            const Line start = line;
            const size_t address = address_of(start);
            size_t bytes = 0;
            do {
                bytes += line_bytes_;
                advance(line);
            } while (++first < end && bytes < burst_bytes && address_of(line) == address + bytes);
            visit(static_cast<uint32_t>(address), start, std::span(staging.data(), bytes));
        }
    }

    /// Calls `visit(group, channel, y, first element)` for each tensor row in a burst.
    template <typename Visit>
    void for_each_row(Line line, std::span<std::byte> burst, const Visit& visit) const {
        const size_t interleave = operand_.dram.interleave;
        for (size_t offset = 0; offset < burst.size(); offset += line_bytes_, advance(line)) {
            const size_t first = line.plane * interleave;
            const size_t count = std::min(interleave, operand_.shape.channels - first);
            for (size_t i = 0; i < count; ++i)
                visit(line.group, first + i, line.y, &burst[offset + i * operand_.element_bytes()]);
        }
    }

private:
    size_t address_of(const Line& line) const {
        return operand_.dram.row_address(line.group, line.plane, line.y);
    }

    void advance(Line& line) const {
        if (++line.y < lines_.height)
            return;
        line.y = 0;
        if (++line.plane < lines_.channels)
            return;
        line.plane = 0;
        ++line.group;
    }

    const Operand& operand_;
    Shape lines_;
    size_t line_bytes_;
};

} // namespace

void load_source(const Operand& source, Bus& bus, Workers& workers, Tensor& into) {
    const Surface surface(source);
    into.reshape(source.shape);
    const auto load = [&](uint32_t address, Line line, std::span<std::byte> burst) {
        bus.read(address, burst);
        surface.for_each_row(line, burst, [&](size_t g, size_t c, size_t y, const std::byte* at) {
            unpack_row(source, at, source.dram.interleave, into.row(g, c, y));
        });
    };
    workers.share(surface.line_count(), surface.line_cost(),
                  [&](size_t first, size_t end) { surface.for_each_burst(first, end, load); });
}

void store_result(const Operand& result, const Tensor& from, Bus& bus, Workers& workers) {
    const Surface surface(result);
    const auto store = [&](uint32_t address, Line line, std::span<std::byte> burst) {
        std::memset(burst.data(), std::to_integer<int>(poison), burst.size());
        surface.for_each_row(line, burst, [&](size_t g, size_t c, size_t y, std::byte* at) {
            pack_row(result, from.row(g, c, y), result.dram.interleave, at);
        });
        bus.write(address, burst);
    };
    // Where lines overlap, one thread writes them in order. That the last wins is a guess.
    if (!surface.lines_are_apart())
        return surface.for_each_burst(0, surface.line_count(), store);
    workers.share(surface.line_count(), surface.line_cost(),
                  [&](size_t first, size_t end) { surface.for_each_burst(first, end, store); });
}

void add_padding(const Operand& source, Bus& bus, Workers& workers, Tensor& loaded) {
    if (source.row_bytes() * source.dram.interleave % ANE_DMA_ALIGNMENT == 0)
        return;
    Operand wider = source;
    const size_t width = wider.shape.width++;
    Tensor padded;
    load_source(wider, bus, workers, padded);
    for (size_t row = 1; row * width <= source.shape.size(); ++row) {
        Half& last = loaded.data()[row * width - 1];
        if (const float next = widen(padded.data()[row * (width + 1) - 1]); next != 0)
            last = narrow(widen(last) + next);
    }
}

void spoil_next_units(const Operand& result, const Tensor& from, Bus& bus, Workers& workers) {
    Operand shifted = result;
    shifted.dram.base += ANE_DMA_ALIGNMENT;
    store_result(shifted, from, bus, workers);
}

} // namespace ane::mock
