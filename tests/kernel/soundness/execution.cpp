// SPDX-License-Identifier: MIT
#include "tests/kernel/soundness/execution.hpp"

#include "libane/mock/datapath/tile_dma.hpp"
#include "libane/mock/task_chain.hpp"

#include <algorithm>
#include <cstring>

namespace soundness {
namespace {

using namespace ane::mock;

constexpr size_t most_elements = size_t{1} << 23;
constexpr size_t most_stream_bytes = size_t{1} << 22;

struct Window {
    uint32_t bar;
    uint64_t begin, bytes;
    bool writable;
    std::span<const std::byte> contents; ///< Zeros follow. What is written is dropped.
};

class WatchedBus final : public Bus {
public:
    explicit WatchedBus(std::vector<Window> windows) : windows_(std::move(windows)) {}

    void read(uint32_t address, std::span<std::byte> into) override {
        const Window& window = find(address, into.size(), false);
        const size_t offset = std::min(address - window.begin, window.contents.size());
        const size_t known = std::min(into.size(), window.contents.size() - offset);
        std::copy_n(window.contents.data() + offset, known, into.data());
        std::memset(into.data() + known, 0, into.size() - known);
    }
    void write(uint32_t address, std::span<const std::byte> from) override {
        find(address, from.size(), true);
    }
    uint64_t digest() const { return digest_; }

private:
    const Window& find(uint64_t address, uint64_t bytes, bool writes) {
        for (const Window& window : windows_) {
            if (address < window.begin || address + bytes > window.begin + window.bytes)
                continue;
            if (writes && !window.writable)
                throw Violation(fmt::format("it writes to BAR {}, which is read-only", window.bar));
            for (const uint64_t part : {uint64_t{window.bar}, address - window.begin, bytes})
                digest_ = (digest_ ^ part) * 0x100000001b3 + 1;
            return window;
        }
        std::string buffers;
        for (const Window& window : windows_)
            buffers += fmt::format(" BAR {}: {:#x} to {:#x};", window.bar, window.begin,
                                   window.begin + window.bytes);
        throw Violation(fmt::format("it {} {} bytes at {:#x}, outside{}",
                                    writes ? "writes" : "reads", bytes, address, buffers));
    }

    std::vector<Window> windows_;
    uint64_t digest_ = 0;
};

/// Spreads the windows over the address space, so that a stray access finds no neighbour.
bool place(std::vector<Window>& windows) {
    uint64_t taken = 0;
    for (const Window& window : windows)
        taken += window.bytes + 2 * uint64_t{ANE_PAGE_BYTES};
    if (taken > ANE_IOVA_BYTES)
        return false;

    const uint64_t gap = (ANE_IOVA_BYTES - taken) / (windows.size() + 1) + 2 * ANE_PAGE_BYTES;
    uint64_t end = 0;
    for (Window& window : windows) {
        window.begin = (end + gap) / ANE_PAGE_BYTES * ANE_PAGE_BYTES;
        end = window.begin + window.bytes;
    }
    return true;
}

template <typename Visit>
void for_each_register(const Visit& visit) {
    static const std::vector<uint32_t> addresses = [] {
        std::vector<uint32_t> all(ANE_DATAPATH_WORDS);
        for (uint32_t address = 0; address < ANE_TM_ADDRESS; address += sizeof(uint32_t))
            if (const int index = ane_datapath_index(address); index >= 0)
                all.at(index) = address;
        return all;
    }();
    for (size_t index = 0; index < addresses.size(); ++index)
        visit(index, addresses[index]);
}

ane_datapath registers_of(const Datapath& datapath) {
    std::array<uint32_t, ANE_DATAPATH_WORDS> words;
    for_each_register(
        [&](size_t index, uint32_t address) { words[index] = datapath.register_value(address); });
    ane_datapath fields;
    ane_datapath_unpack(&fields, words.data());
    return fields;
}

bool is_too_large(const Task& task) {
    for (size_t core = 0; core < ANE_CORE_COUNT; ++core)
        if (task.kernel_dma.stream_enable[core] &&
            task.kernel_dma.stream_bytes[core] > most_stream_bytes)
            return true;
    return std::max(task.input_shape().size(), task.output_shape().size()) > most_elements;
}

/// Every DMA that the task names, whether or not its other settings make sense.
void run_transfers(const Task& task, Bus& bus) {
    static Workers workers(1);
    static Tensor tensor;
    const auto moves = [](const Operand& operand) {
        return operand.uses_dma() && operand.shape.size() > 0 && operand.dram.interleave > 0;
    };
    for (const unsigned i : {0, 1})
        if (const Operand source = task.source_operand(i); moves(source))
            load_source(source, bus, workers, tensor);

    std::vector<std::byte> stream;
    for (size_t core = 0; core < ANE_CORE_COUNT; ++core)
        if (task.kernel_dma.stream_enable[core]) {
            require_addressable("a coefficient stream", task.stream(core).end);
            stream.resize(task.kernel_dma.stream_bytes[core]);
            bus.read(task.stream(core).begin, stream);
        }

    if (const Operand result = task.result_operand(); moves(result)) {
        tensor.reshape(result.shape);
        std::fill_n(tensor.data(), result.shape.size(), 0);
        store_result(result, tensor, bus, workers);
    }
}

/// A Fault that leaves this is about the chain, a register outside the datapath, or 4 GiB.
Execution run_chain(Datapath& datapath, TaskChain& chain, const Bars& bars, Bus& descriptors,
                    Bus& tensors) {
    const Guesses guesses;
    Execution execution;
    datapath.enter_job();
    while (chain.tasks_left() > 0) {
        const ane_header header = chain.load_task(datapath, bars, descriptors);
        const Task task{registers_of(datapath), header, bars, chain.tasks_done(), guesses};
        if (is_too_large(task))
            return {Execution::Kind::Skipped};
        try {
            if (execution.kind == Execution::Kind::Whole)
                datapath.execute(header, bars, tensors);
        } catch (const Fault& fault) {
            execution = {Execution::Kind::TransfersOnly, fault.what()};
        }
        if (execution.kind == Execution::Kind::TransfersOnly)
            run_transfers(task, tensors);
        chain.finish_task(header);
    }
    return execution;
}

} // namespace

Execution execute(Datapath& datapath, const ane_program& program, std::span<const uint32_t> image,
                  std::span<const std::byte> weights, Random& random) {
    std::vector<Window> windows = {
        {ANE_BAR_TASKS, 0, image.size_bytes(), false, std::as_bytes(image)}};
    for (uint32_t bar = ANE_BAR_TASKS + 1; bar < ANE_BAR_COUNT; ++bar)
        if (program.used_bars >> bar & 1)
            windows.push_back({bar, 0, program.extent[bar], (program.written_bars >> bar & 1) != 0,
                               weights.first(bar == ANE_BAR_CONSTANTS ? weights.size() : 0)});
    if (!place(windows))
        return {Execution::Kind::Skipped};

    Bars bars = {};
    for (const Window& window : windows)
        bars[window.bar] = window.begin;
    WatchedBus descriptors({windows.front()});
    WatchedBus tensors({windows.begin() + 1, windows.end()});

    for_each_register(
        [&](size_t, uint32_t address) { datapath.write_register(address, random.word()); });
    datapath.allow_stale_l2(true);
    TaskChain chain({bars[ANE_BAR_TASKS] + random.among(program.entry), program.first_task_words,
                     program.task_count});
    try {
        Execution execution = run_chain(datapath, chain, bars, descriptors, tensors);
        execution.digest = tensors.digest();
        return execution;
    } catch (const std::exception& error) {
        throw Violation(fmt::format("task {}: {}", chain.tasks_done(), error.what()));
    }
}

} // namespace soundness
