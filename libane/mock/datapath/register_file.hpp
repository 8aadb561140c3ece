// SPDX-License-Identifier: MIT
// The datapath's registers, which keep their values from task to task.
#pragma once

#include "libane/mock/datapath/task.hpp"

namespace ane::mock {

class RegisterFile {
public:
    void write(uint32_t address, uint32_t value) { words_[index_of(address)] = value; }
    uint32_t read(uint32_t address) const { return words_[index_of(address)]; }
    void fill(uint32_t value) { words_.fill(value); }

    ane_datapath fields() const {
        ane_datapath fields;
        ane_datapath_unpack(&fields, words_.data());
        return fields;
    }

    /// Throws Fault if a register that `task` uses has a bit set in no known field.
    void require_explained(const Task& task) const {
        for (uint32_t i = 0; i < ANE_KERNEL_DMA_WORDS; ++i)
            if (const uint32_t address = ANE_KERNEL_DMA_ADDRESS + i * word_bytes;
                !describes_idle_stream(task, address))
                require_explained("kernel_dma", address, 1);
        require_explained("common", ANE_COMMON_ADDRESS, ANE_COMMON_WORDS);
        require_explained("source", ANE_SOURCE_ADDRESS, ANE_SOURCE_WORDS);
        require_explained("l2", ANE_L2_ADDRESS, ANE_L2_WORDS);
        if (!task.on_ne())
            require_explained("pe", ANE_PE_ADDRESS, ANE_PE_WORDS);
        require_explained("ne", ANE_NE_ADDRESS, ANE_NE_WORDS);
        require_explained("result", ANE_RESULT_ADDRESS, ANE_RESULT_WORDS);
    }

private:
    static constexpr uint32_t word_bytes = sizeof(uint32_t);

    /// Apple's short tasks leave these as they were.
    static bool describes_idle_stream(const Task& task, uint32_t address) {
        for (const uint32_t first :
             {ANE_KERNEL_DMA_STREAM_BASE_REG(0), ANE_KERNEL_DMA_STREAM_BYTES_REG(0)})
            if (const uint32_t core = (address - first) / word_bytes; core < ANE_CORE_COUNT)
                return !task.kernel_dma.stream_enable[core];
        return false;
    }

    void require_explained(const char* block, uint32_t address, uint32_t words) const {
        for (; words > 0; --words, address += word_bytes) {
            const uint32_t index = index_of(address);
            const uint32_t stray = words_[index] & ~ane_datapath_explained(index);
            require(stray == 0, "bits {:#x} of register {:#x} belong to no known field of `{}`",
                    stray, address, block);
        }
    }

    static uint32_t index_of(uint32_t address) {
        const int index = ane_datapath_index(address);
        require(index >= 0, "there is no datapath register at {:#x}", address);
        return static_cast<uint32_t>(index);
    }

    std::array<uint32_t, ANE_DATAPATH_WORDS> words_{};
};

} // namespace ane::mock
