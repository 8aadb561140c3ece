// SPDX-License-Identifier: MIT
#include "tests/kernel/soundness/mutation.hpp"

#include "kernel/registers/ane_fields.h"
#include "tests/kernel/soundness/edits.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

namespace soundness {
namespace {

using ane::target::DecodedTask;
using ane::target::TaskStream;

constexpr uint32_t word_bytes = sizeof(uint32_t);
constexpr uint32_t word_bits = 32;

uint32_t header_words(const DecodedTask& task) {
    return ANE_HEADER_WORDS - (task.header.has_dependency ? 0 : 1);
}

void change_field_in(const ane_block& block, uint32_t* words, Random& random) {
    const ane_field& field = block.fields[random.below(block.field_count)];
    const uint32_t position = field.position + random.below(field.count) * field.step;
    uint32_t& word = words[position / word_bits];
    const uint32_t old = ane_bits_get(word, position, field.width);
    const uint32_t value =
        random.pick({0U, ~0U, old + 1, old - 1, old * 2, old / 2, random.of_any_size(field.width)});
    word = ane_bits_set(word, position, field.width, value);
}

/// Brings the task's words up to date. Returns false if a value does not fit its field.
bool repack(DecodedTask& task) {
    return !ane_header_pack(&task.header, task.header_words.data()) &&
           !ane_datapath_pack(&task.registers, task.register_words.data());
}

bool change_field(DecodedTask& task, Random& random) {
    if (!repack(task))
        return false;
    if (random.one_in(std::size(ane_datapath_blocks) + 1)) {
        change_field_in(ane_header_block, task.header_words.data(), random);
    } else {
        const ane_block& block = *random.among(ane_datapath_blocks);
        change_field_in(block, &task.register_words[block.first_word], random);
    }
    ane_header_unpack(&task.header, task.header_words.data());
    ane_datapath_unpack(&task.registers, task.register_words.data());
    return true;
}

/// The register keeps what an earlier task, or another job, left in it.
void omit_register(DecodedTask& task, Random& random) {
    if (task.bursts.empty())
        return;
    ane_burst& burst = random.among(task.bursts);
    const uint32_t kept = random.below(burst.count);
    const ane_burst rest = {burst.address + (kept + 1) * word_bytes, burst.count - kept - 1};
    burst.count = kept;
    task.bursts.push_back(rest);
    std::erase_if(task.bursts, [](const ane_burst& other) { return other.count == 0; });
}

void relink(std::span<DecodedTask> tasks) {
    size_t end = 0;
    for (size_t i = 0; i < tasks.size(); ++i) {
        DecodedTask& task = tasks[i];
        uint32_t words = header_words(task);
        for (const ane_burst& burst : task.bursts)
            words += 1 + burst.count;
        task.bytes = size_t{words} * word_bytes;
        task.offset = (end + ANE_TASK_ALIGNMENT - 1) / ANE_TASK_ALIGNMENT * ANE_TASK_ALIGNMENT;
        end = task.offset + task.bytes;
        if (i > 0) {
            tasks[i - 1].header.next_offset = task.offset;
            tasks[i - 1].header.next_last_word = words - 1;
        }
    }
}

template <typename Change>
void change_word(TaskStream& stream, size_t offset, const Change& change) {
    if (offset + word_bytes > stream.bytes.size())
        return;
    uint32_t word = 0;
    std::memcpy(&word, &stream.bytes[offset], word_bytes);
    word = change(word);
    std::memcpy(&stream.bytes[offset], &word, word_bytes);
}

void flip_bit(TaskStream& stream, const DecodedTask& task, Random& random) {
    const size_t word = random.below(task.bytes / word_bytes);
    change_word(stream, task.offset + word * word_bytes,
                [&](uint32_t old) { return old ^ 1U << random.below(word_bits); });
}

void redirect_burst(TaskStream& stream, const DecodedTask& task, Random& random) {
    size_t word = header_words(task);
    for (const ane_burst& earlier :
         std::span(task.bursts).first(random.below(task.bursts.size() + 1)))
        word += 1 + earlier.count;
    change_word(stream, task.offset + word * word_bytes, [&](uint32_t old) {
        const uint32_t address = ane_burst_address_get(old);
        return ane_burst_address_set(
            old, random.pick<uint32_t>({address + word_bytes, address - word_bytes, address + 1,
                                        ANE_TM_ADDRESS, ANE_TQ_ADDRESS, random.word()}));
    });
}

void change_arguments(TaskStream& stream, Random& random) {
    const uint32_t step = random.pick({1U, ~0U});
    if (random.one_in(3))
        stream.task_count += step;
    else if (random.one_in(2))
        stream.first_task_bytes += step * word_bytes;
    else
        stream.bytes.resize(size_t{random.below(stream.bytes.size() / word_bytes)} * word_bytes);
}

std::optional<TaskStream> attempt(std::vector<DecodedTask> tasks, Random& random) {
    // Changes to one task bear on each other; those to several rarely do.
    DecodedTask& task = random.among(tasks);
    const bool raw = random.one_in(4);
    for (uint32_t left = random.below(3) + (raw ? 0 : 1); left > 0; --left) {
        if (random.one_in(12)) {
            omit_register(task, random);
            relink(tasks);
        } else if (!random.one_in(5)) {
            edit_transfers(task, random);
        } else if (!change_field(task, random)) {
            return {};
        }
    }
    if (!repack(task))
        return {};

    TaskStream stream = ane::target::reencode(tasks);
    if (raw && random.one_in(8))
        change_arguments(stream, random);
    else if (raw)
        (random.one_in(6) ? redirect_burst : flip_bit)(stream, task, random);
    return stream;
}

} // namespace

TaskStream mutate(std::span<const DecodedTask> original, Random& random) {
    const TaskStream before = ane::target::reencode(original);
    for (;;) {
        std::optional<TaskStream> after = attempt({original.begin(), original.end()}, random);
        if (after && (after->bytes != before.bytes || after->task_count != before.task_count ||
                      after->first_task_bytes != before.first_task_bytes))
            return std::move(*after);
    }
}

} // namespace soundness
