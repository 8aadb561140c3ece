// SPDX-License-Identifier: MIT
// A validated chain of tasks, and where in it the addresses are.
#pragma once

#include "kernel/userspace/ane_core.hpp"

#include <array>
#include <bitset>
#include <cstdint>
#include <span>
#include <vector>

namespace ane::transport::blocking {

/// The earlier drivers point a BAR at the start of a buffer and nowhere else. So the offset of a
/// binding is added to every address that goes through its BAR. Links go through BAR 0.
class Chain {
public:
    /// Throws Refusal.
    explicit Chain(const drm_ane_program_create& args);

    const ane_program& facts() const { return facts_; }
    /// With the headers that the drivers' test for completion needs.
    std::span<const uint32_t> words() const { return words_; }
    /// Its size in bytes, up to where another chain could start.
    uint32_t room() const;
    /// Aurora takes every task to be as long as the first.
    uint64_t least_tsk_size() const;

    /// False if one write of an address register serves this BAR and, in a later task, another.
    bool can_shift(uint32_t bar) const { return !entangled_[bar]; }
    /// `copy` is of words(), or of their start. It is only written, as it may be uncached.
    void shift(std::span<uint32_t> copy, uint32_t bar, uint32_t offset) const;

private:
    struct Write;
    using Registers = std::array<Write, ANE_DATAPATH_WORDS>;

    void find_addresses();
    void note_use(Write& write, uint32_t bar);

    ane_program facts_ = {};
    std::vector<uint32_t> words_;
    std::array<std::vector<uint32_t>, ANE_BAR_COUNT> addresses_; ///< Indices into `words_`.
    std::bitset<ANE_BAR_COUNT> entangled_;
};

} // namespace ane::transport::blocking
