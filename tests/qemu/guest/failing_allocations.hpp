// SPDX-License-Identifier: MIT
// The kernel's fault injection, for objects and for pages.
#pragma once

#include "tests/qemu/guest/node.hpp"

namespace node {

/// Makes every kind of allocation eligible, and starts the counts below.
void prepare_allocation_failures();
/// How many the kernel has failed since then, in any process.
uint64_t failed_slab_allocations();
uint64_t failed_page_allocations();

/// Belongs to the thread that makes it.
class FailingAllocations {
public:
    /// Fails the `nth` allocation that `call` makes, counting from 1. Returns whether it made it.
    bool fail_in(uint32_t nth, const std::function<void()>& call) const;

private:
    FileDescriptor control_ = open_file("/proc/thread-self/fail-nth");
};

} // namespace node
