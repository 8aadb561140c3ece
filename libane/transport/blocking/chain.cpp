// SPDX-License-Identifier: MIT
#include "libane/transport/blocking/chain.hpp"

#include "libane/transport/drm/validation.hpp"

#include <optional>

namespace ane::transport::blocking {
namespace {

constexpr uint32_t word_bytes = sizeof(uint32_t);

// An address lies unshifted at the top of its word, so adding to the word adds to it.
static_assert(ANE_SOURCE_BASE_MAX == -uint32_t{DRM_ANE_BINDING_ALIGNMENT} &&
              ANE_RESULT_BASE_MAX == -uint32_t{DRM_ANE_BINDING_ALIGNMENT} &&
              ANE_KERNEL_DMA_STREAM_BASE_MAX == -uint32_t{DRM_ANE_BINDING_ALIGNMENT} &&
              ANE_HEADER_NEXT_OFFSET_MAX == UINT32_MAX);

} // namespace

/// The latest write of a register, which keeps its value from task to task.
struct Chain::Write {
    uint32_t word = 0;
    std::optional<uint32_t> bar; ///< Once a task has used the value as an address.
};

Chain::Chain(const drm_ane_program_create& args) : words_(validated_image(args, facts_)) {
    words_.resize(args.size / word_bytes);
    find_addresses();
}

uint32_t Chain::room() const {
    constexpr uint32_t unit = ANE_TASK_ALIGNMENT;
    return (words().size_bytes() + unit - 1) / unit * unit;
}

uint64_t Chain::least_tsk_size() const {
    return uint64_t{facts_.task_count} * facts_.first_task_words * word_bytes;
}

void Chain::shift(std::span<uint32_t> copy, uint32_t bar, uint32_t offset) const {
    for (const uint32_t word : addresses_[bar])
        if (word < copy.size())
            copy[word] = words_[word] + offset;
}

void Chain::note_use(Write& write, uint32_t bar) {
    if (!write.bar) {
        write.bar = bar;
        addresses_[bar].push_back(write.word);
    } else if (*write.bar != bar) {
        entangled_.set(*write.bar).set(bar);
    }
}

/// The validator has seen to it that the walk stays in bounds, and that each register which is used
/// here has been written.
void Chain::find_addresses() {
    Registers registers;
    const auto latest = [&](uint32_t address) -> Write& {
        return registers[ane_datapath_index(address)];
    };
    uint32_t start = 0;
    uint32_t length = facts_.first_task_words;
    for (uint32_t task = 0; task < facts_.task_count; ++task) {
        ane_header header;
        ane_header_unpack(&header, &words_[start]);
        uint32_t at = start + ANE_HEADER_WORDS - (header.has_dependency ? 0 : 1);
        while (at < start + length) {
            ane_burst burst;
            ane_burst_unpack(&burst, &words_[at++]);
            for (uint32_t i = 0; i < burst.count; ++i)
                latest(burst.address + i * word_bytes) = {at++};
        }

        for (uint32_t i = 0; i < std::size(header.source_bar); ++i)
            if (header.source_bar_enable[i] && header.source_bar[i] != ANE_BAR_TASKS)
                note_use(latest(ANE_SOURCE_BASE_REG(i)), header.source_bar[i]);
        if (header.result_bar_enable && header.result_bar != ANE_BAR_TASKS)
            note_use(latest(ANE_RESULT_BASE_REG), header.result_bar);
        for (uint32_t core = 0; core < ANE_CORE_COUNT; ++core)
            if (ane_kernel_dma_stream_enable_get(
                    words_[latest(ANE_KERNEL_DMA_STREAM_ENABLE_REG(core)).word], core))
                note_use(latest(ANE_KERNEL_DMA_STREAM_BASE_REG(core)), header.kernel_bar[0]);
        if (header.next_bar_enable)
            addresses_[ANE_BAR_TASKS].push_back(start + ANE_HEADER_NEXT_OFFSET_REG / word_bytes);

        start = header.next_offset / word_bytes;
        length = header.next_last_word + 1;
    }
}

} // namespace ane::transport::blocking
