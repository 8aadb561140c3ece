// SPDX-License-Identifier: MIT
// Task descriptors, and the linked stream of words that the engine reads them from.
#pragma once

#include "kernel/registers/ane_regs.h"

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace ane::target {

/// A task's header, and every datapath register as the task finds it when it starts.
struct Descriptor {
    ane_header header = {};
    ane_datapath registers = {};
};

struct TaskStream {
    std::vector<std::byte> bytes;
    uint32_t first_task_bytes = 0;
    uint32_t task_count = 0;
};

/// Numbers, links and packs the descriptors. It sets every header field that depends on a task's
/// position in the chain.
TaskStream encode(std::span<const Descriptor> descriptors);

struct DecodedTask : Descriptor {
    size_t offset = 0; ///< Of the task in the stream.
    size_t bytes = 0;
    std::vector<uint32_t> header_words;   ///< ANE_HEADER_WORDS of them.
    std::vector<uint32_t> register_words; ///< ANE_DATAPATH_WORDS, indexed by ane_datapath_index().
    std::vector<ane_burst> bursts;        ///< The registers that the task itself writes, in order.
};

/// Follows the links, carrying registers from task to task. Throws InputError if it is malformed.
std::vector<DecodedTask> decode(const TaskStream& stream);

/// The inverse of decode(): packs each task's named fields into its own bursts, at its own offset.
/// Bits that no field names become 0, and a field outside the task's bursts is not written.
TaskStream reencode(std::span<const DecodedTask> tasks);

/// Each task's words in hexadecimal, a line for its header and for each block of registers.
std::string to_string(const TaskStream& stream);

} // namespace ane::target
