// SPDX-License-Identifier: MIT
// The datapath's registers, which keep their values from task to task.
#pragma once

#include "libane/mock/datapath/require.hpp"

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

    /// Throws Fault if the block of `words` registers at `address` has a bit set in no known field.
    void require_explained(uint32_t address, uint32_t words) const {
        for (; words > 0; --words, address += sizeof(uint32_t)) {
            const uint32_t index = index_of(address);
            const uint32_t stray = words_[index] & ~ane_datapath_explained(index);
            require(stray == 0, "bits {:#x} of register {:#x} belong to no known field", stray,
                    address);
        }
    }

private:
    static uint32_t index_of(uint32_t address) {
        const int index = ane_datapath_index(address);
        require(index >= 0, "there is no datapath register at {:#x}", address);
        return static_cast<uint32_t>(index);
    }

    std::array<uint32_t, ANE_DATAPATH_WORDS> words_{};
};

} // namespace ane::mock
