// SPDX-License-Identifier: MIT
#include "compiler/target/task_stream.hpp"

#include "compiler/support/arithmetic.hpp"
#include "compiler/support/error.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace ane::target {
namespace {

constexpr size_t word_bytes = sizeof(uint32_t);

/// Apple's order. Every task writes every register, so none depends on what ran before it.
constexpr auto whole_blocks = std::to_array<ane_burst>({
    {.address = ANE_KERNEL_DMA_ADDRESS, .count = ANE_KERNEL_DMA_WORDS},
    {.address = ANE_COMMON_ADDRESS, .count = ANE_COMMON_WORDS},
    {.address = ANE_SOURCE_ADDRESS, .count = ANE_SOURCE_WORDS},
    {.address = ANE_L2_ADDRESS, .count = ANE_L2_WORDS},
    {.address = ANE_PE_ADDRESS, .count = ANE_PE_WORDS},
    {.address = ANE_NE_ADDRESS, .count = ANE_NE_WORDS},
    {.address = ANE_RESULT_ADDRESS, .count = ANE_RESULT_WORDS},
});

size_t header_words(const ane_header& header) {
    return header.has_dependency ? ANE_HEADER_WORDS : ANE_HEADER_WORDS - 1;
}

size_t task_words(const Descriptor& task) {
    return header_words(task.header) + whole_blocks.size() + ANE_DATAPATH_WORDS;
}

void require_fit(const char* misfit) {
    if (misfit)
        throw std::logic_error(fmt::format("internal error: {} does not fit its field", misfit));
}

uint32_t address_in(const ane_burst& burst, uint32_t word) {
    return static_cast<uint32_t>(burst.address + word * word_bytes);
}

std::vector<uint32_t> pack(const Descriptor& task, std::span<const ane_burst> bursts) {
    std::vector<uint32_t> words(ANE_HEADER_WORDS);
    require_fit(ane_header_pack(&task.header, words.data()));
    words.resize(header_words(task.header));

    std::array<uint32_t, ANE_DATAPATH_WORDS> registers = {};
    require_fit(ane_datapath_pack(&task.registers, registers.data()));
    for (const ane_burst& burst : bursts) {
        require_fit(ane_burst_pack(&burst, &words.emplace_back()));
        for (uint32_t i = 0; i < burst.count; ++i)
            words.push_back(registers.at(ane_datapath_index(address_in(burst, i))));
    }
    return words;
}

void place(TaskStream& stream, size_t offset, std::span<const uint32_t> words) {
    if (stream.task_count++ == 0)
        stream.first_task_bytes = words.size_bytes();
    stream.bytes.resize(std::max(stream.bytes.size(), offset + words.size_bytes()));
    std::memcpy(stream.bytes.data() + offset, words.data(), words.size_bytes());
}

void mark_position(ane_header& header, size_t index, bool last) {
    header.task_id = static_cast<uint32_t>(index);
    header.keep_network_id = index != 0;
    header.end_of_network = last;
    header.events =
        ANE_EVENTS_MIDDLE | (index == 0 ? ANE_EVENTS_FIRST : 0) | (last ? ANE_EVENTS_LAST : 0);
    header.debug_events = ANE_DEBUG_EVENTS_MIDDLE | (last ? ANE_DEBUG_EVENTS_LAST : 0);
    header.next_bar = ANE_BAR_TASKS;
    header.next_bar_enable = !last;
    header.next_offset = 0;
    header.next_last_word = 0;
}

/// Returns the bursts, without their values.
std::vector<ane_burst> apply_bursts(std::span<const uint32_t> words,
                                    std::vector<uint32_t>& registers, size_t task) {
    std::vector<ane_burst> bursts;
    while (!words.empty()) {
        ane_burst& burst = bursts.emplace_back();
        ane_burst_unpack(&burst, words.data());
        if (burst.count >= words.size())
            throw InputError("task {}: a burst of {} words passes its end", task, burst.count);
        for (uint32_t i = 0; i < burst.count; ++i) {
            const uint32_t address = address_in(burst, i);
            const int index = ane_datapath_index(address);
            if (index < 0)
                throw InputError("task {}: {:#x} is not a datapath register", task, address);
            registers[index] = words[1 + i];
        }
        words = words.subspan(1 + burst.count);
    }
    return bursts;
}

/// Fills in the rest of `task` from its offset, its size and its predecessor's registers.
void read_task(std::span<const std::byte> stream, DecodedTask& task, size_t index) {
    if (task.bytes % word_bytes != 0 || task.bytes < (ANE_HEADER_WORDS - 1) * word_bytes ||
        task.offset + task.bytes > stream.size())
        throw InputError("task {}: {} bytes at offset {} are not a task within the stream of {}",
                         index, task.bytes, task.offset, stream.size());
    std::vector<uint32_t> words(task.bytes / word_bytes);
    std::memcpy(words.data(), stream.data() + task.offset, task.bytes);

    const bool longer = ane_header_has_dependency_get(words[ANE_HEADER_HAS_DEPENDENCY_REG / 4]);
    const size_t length = header_words({.has_dependency = longer});
    if (length > words.size())
        throw InputError("task {}: it ends inside its header", index);
    task.header_words.assign(words.data(), words.data() + length);
    task.header_words.resize(ANE_HEADER_WORDS);
    task.bursts = apply_bursts(std::span(words).subspan(length), task.register_words, index);
    ane_header_unpack(&task.header, task.header_words.data());
    ane_datapath_unpack(&task.registers, task.register_words.data());
}

} // namespace

TaskStream encode(std::span<const Descriptor> descriptors) {
    TaskStream stream;
    size_t offset = 0;
    for (size_t index = 0; index < descriptors.size(); ++index) {
        Descriptor task = descriptors[index];
        const size_t bytes = task_words(task) * word_bytes;
        const bool last = index + 1 == descriptors.size();
        mark_position(task.header, index, last);
        if (!last) {
            task.header.next_offset = align_up(int64_t(offset + bytes), ANE_TASK_ALIGNMENT);
            task.header.next_last_word = task_words(descriptors[index + 1]) - 1;
        }
        place(stream, offset, pack(task, whole_blocks));
        offset = task.header.next_offset;
    }
    return stream;
}

std::vector<DecodedTask> decode(const TaskStream& stream) {
    if (stream.task_count > ANE_TM_TASK_COUNT_MAX)
        throw InputError("a job of {} tasks is beyond the limit of {}", stream.task_count,
                         ANE_TM_TASK_COUNT_MAX);
    std::vector<DecodedTask> tasks;
    tasks.reserve(std::min<size_t>(stream.task_count, stream.bytes.size() / ANE_TASK_ALIGNMENT));
    size_t bytes_read = 0;
    DecodedTask task;
    task.bytes = stream.first_task_bytes;
    task.register_words.resize(ANE_DATAPATH_WORDS);
    for (size_t index = 0; index < stream.task_count; ++index) {
        if (index != 0 && task.offset == 0)
            throw InputError("the chain ends after {} of its {} tasks", index, stream.task_count);
        read_task(stream.bytes, task, index);
        // Links that loop would make a great many tasks of a few bytes.
        bytes_read += task.bytes;
        if (bytes_read > stream.bytes.size())
            throw InputError("task {}: the chain loops, or its tasks overlap", index);
        tasks.push_back(task);
        task.offset = task.header.next_offset;
        task.bytes = (task.header.next_last_word + 1) * word_bytes;
    }
    return tasks;
}

TaskStream reencode(std::span<const DecodedTask> tasks) {
    TaskStream stream;
    for (const DecodedTask& task : tasks)
        place(stream, task.offset, pack(task, task.bursts));
    return stream;
}

std::string to_string(const TaskStream& stream) {
    std::string text;
    for (const DecodedTask& task : decode(stream)) {
        text +=
            fmt::format("task {}: {:x}\n", task.header.task_id, fmt::join(task.header_words, " "));
        for (const ane_burst& block : whole_blocks) {
            const uint32_t* first = task.register_words.data() + ane_datapath_index(block.address);
            text += fmt::format("  {:05x}: {:x}\n", block.address,
                                fmt::join(first, first + block.count, " "));
        }
    }
    return text;
}

} // namespace ane::target
