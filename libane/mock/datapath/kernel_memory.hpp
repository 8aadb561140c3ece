// SPDX-License-Identifier: MIT
// The cores' 16 kernel memories, and the kernel DMA engine that fills them.
#pragma once

#include "libane/mock/datapath/task.hpp"
#include "libane/mock/datapath/workers.hpp"

namespace ane::mock {

class KernelMemories {
public:
    /// Runs the task's enabled streams. Nothing of an earlier task stays usable, unless stale
    /// data is allowed: a core whose stream is off then takes its latest again.
    void load(const Task& task, bool allow_stale, Bus& bus, Workers& workers);
    /// Throws Fault if the core's stream is off.
    std::span<const std::byte> stream(size_t core) const;
    /// All that streams have written, those of earlier tasks included.
    std::span<const std::byte> contents(size_t core) const;

private:
    /// A stream whose weights are used once may pass through in pieces; the mock holds it whole.
    std::array<Buffer<std::byte>, ANE_CORE_COUNT> memories_;
    std::array<size_t, ANE_CORE_COUNT> loaded_bytes_{};
    std::array<size_t, ANE_CORE_COUNT> written_bytes_{};
};

} // namespace ane::mock
