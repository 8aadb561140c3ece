// SPDX-License-Identifier: MIT
// Emission: allocated passes become descriptors and coefficient streams.
#pragma once

#include "compiler/allocate/constant_pool.hpp"
#include "compiler/target/task.hpp"
#include "compiler/target/task_stream.hpp"

namespace ane::emit {

/// One descriptor for each of the chain's tasks. Their streams go into `constants`.
std::vector<target::Descriptor> run(const target::Chain& chain, allocate::ConstantPool& constants);

} // namespace ane::emit
