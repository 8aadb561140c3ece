// SPDX-License-Identifier: MIT
// Allocation: where in DRAM do tensors lie? Scheduling has placed those that stay in L2.
#pragma once

#include "compiler/allocate/constant_pool.hpp"
#include "compiler/target/task.hpp"

#include <map>

namespace ane::allocate {

/// The memory that an instance must put behind a BAR.
struct Region {
    target::Buffer::Kind kind = target::Buffer::Kind::Scratch;
    int64_t bytes = 0;
};

/// Gives every buffer of a scheduled chain its BAR and address, and every tile buffer its place in
/// L2. `surfaces` lists the buffers that the host uses, in the order in which they take BARs.
/// `moving` shares its BAR with no other, so that it can be bound anywhere. Returns the regions by
/// BAR.
std::map<uint32_t, Region> run(target::Chain& chain, std::span<const target::BufferId> surfaces,
                               ConstantPool& constants,
                               std::optional<target::BufferId> moving = std::nullopt);

} // namespace ane::allocate
