// SPDX-License-Identifier: MIT
#include "libane/mock/task_chain.hpp"

#include <fmt/format.h>

namespace ane::mock {
namespace {

constexpr uint32_t max_task_words = ANE_HEADER_NEXT_LAST_WORD_MAX + 1;

void write_bursts(std::span<const uint32_t> words, Datapath& datapath) {
    while (!words.empty()) {
        ane_burst burst;
        ane_burst_unpack(&burst, words.data());
        if (burst.count >= words.size())
            throw Fault(fmt::format("the burst to {:#x} runs past the task's end", burst.address));
        for (uint32_t i = 0; i < burst.count; ++i)
            datapath.write_register(burst.address + i * uint32_t{sizeof(uint32_t)}, words[1 + i]);
        words = words.subspan(1 + burst.count);
    }
}

} // namespace

ane_header fetch_header(Bus& bus, uint32_t address) {
    std::array<uint32_t, ANE_HEADER_WORDS> words;
    bus.read(address, std::as_writable_bytes(std::span(words)));
    ane_header header;
    ane_header_unpack(&header, words.data());
    if (!header.has_dependency)
        header.dependency = 0;
    return header;
}

void TaskChain::follow_link(const Bars& bars) {
    if (!previous_.next_bar_enable || previous_.end_of_network)
        throw Fault("the task before it ends the chain, but the doorbell counted more");
    if (previous_.next_offset % ANE_TASK_ALIGNMENT != 0)
        throw Fault(fmt::format("the header.next_offset {:#x} that leads to it is misaligned",
                                previous_.next_offset));
    address_ = bars[previous_.next_bar] + previous_.next_offset;
    words_ = previous_.next_last_word + 1;
}

ane_header TaskChain::load_task(Datapath& datapath, const Bars& bars, Bus& bus) {
    if (tasks_done_ > 0)
        follow_link(bars);

    ane_header header = fetch_header(bus, address_);
    const uint32_t header_words = ANE_HEADER_WORDS - (header.has_dependency ? 0 : 1);
    if (words_ < header_words || words_ > max_task_words)
        throw Fault(fmt::format("its length is {} words", words_));
    if (header.task_id != tasks_done_)
        throw Fault(
            fmt::format("header.task_id is {}, not the task's place in the chain", header.task_id));
    if (header.has_dependency && header.dependency >= header.task_id)
        throw Fault(fmt::format("header.dependency waits for task {}, which has not run",
                                header.dependency));
    // Guess: this is what the flag means.
    if (header.keep_network_id)
        header.network_id = previous_.network_id;

    std::array<uint32_t, max_task_words> storage;
    const std::span<uint32_t> words(storage.data(), words_);
    bus.read(address_, std::as_writable_bytes(words));
    for (uint32_t i = 0; i < header_words; ++i)
        if (const uint32_t stray = words[i] & ~ane_header_explained(i))
            throw Fault(fmt::format("bits {:#x} of word {} belong to no known field of `header`",
                                    stray, i));
    write_bursts(words.subspan(header_words), datapath);
    return header;
}

void TaskChain::finish_task(const ane_header& header) {
    previous_ = header;
    ++tasks_done_;
}

} // namespace ane::mock
