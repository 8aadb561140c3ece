// SPDX-License-Identifier: MIT
#include "tests/load/allocations.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

namespace load {
namespace {

// Relaxed throughout, or these would order the threads and hide races from ThreadSanitizer.
constexpr auto relaxed = std::memory_order_relaxed;
std::atomic<int64_t> blocks = 0;
/// Allocations up to the one that fails; 0 or less once it has, or if none is to.
std::atomic<int64_t> others_countdown = 0;
thread_local int64_t own_countdown = 0;
thread_local bool spared = false;

bool must_fail() {
    if (own_countdown > 0)
        return --own_countdown == 0;
    return !spared && others_countdown.load(relaxed) > 0 &&
           others_countdown.fetch_sub(1, relaxed) == 1;
}

void* try_allocate(size_t bytes, std::align_val_t alignment = {}) {
    void* memory = nullptr;
    if (must_fail() ||
        posix_memalign(&memory, std::max(static_cast<size_t>(alignment), alignof(max_align_t)),
                       std::max<size_t>(bytes, 1)) != 0)
        return nullptr;
    blocks.fetch_add(1, relaxed);
    return memory;
}

void* allocate(size_t bytes, std::align_val_t alignment = {}) {
    if (void* memory = try_allocate(bytes, alignment))
        return memory;
    throw std::bad_alloc();
}

// Not inlined, or the compiler would see `new` paired with free().
[[gnu::noinline]] void release(void* memory) {
    if (memory)
        blocks.fetch_sub(1, relaxed);
    std::free(memory);
}

} // namespace

int64_t live_blocks() {
    return blocks.load(relaxed);
}

FailingAllocation::FailingAllocation(int64_t nth, Thread thread) : thread_(thread) {
    spared = true;
    if (thread == Thread::This)
        own_countdown = nth;
    else
        others_countdown.store(nth, relaxed);
}

FailingAllocation::~FailingAllocation() {
    if (thread_ == Thread::AnyOther)
        others_countdown.store(0, relaxed);
    own_countdown = 0;
    spared = false;
}

bool FailingAllocation::happened() const {
    return (thread_ == Thread::This ? own_countdown : others_countdown.load(relaxed)) <= 0;
}

} // namespace load

// A sanitizer has its own of each form, which does not call the plain one.
// clang-format off
using std::align_val_t, std::nothrow_t;
void* operator new(size_t bytes) { return load::allocate(bytes); }
void* operator new[](size_t bytes) { return load::allocate(bytes); }
void* operator new(size_t bytes, align_val_t to) { return load::allocate(bytes, to); }
void* operator new[](size_t bytes, align_val_t to) { return load::allocate(bytes, to); }
void* operator new(size_t bytes, const nothrow_t&) noexcept { return load::try_allocate(bytes); }
void* operator new[](size_t bytes, const nothrow_t&) noexcept { return load::try_allocate(bytes); }
void operator delete(void* memory) noexcept { load::release(memory); }
void operator delete[](void* memory) noexcept { load::release(memory); }
void operator delete(void* memory, size_t) noexcept { load::release(memory); }
void operator delete[](void* memory, size_t) noexcept { load::release(memory); }
void operator delete(void* memory, align_val_t) noexcept { load::release(memory); }
void operator delete[](void* memory, align_val_t) noexcept { load::release(memory); }
void operator delete(void* memory, size_t, align_val_t) noexcept { load::release(memory); }
void operator delete[](void* memory, size_t, align_val_t) noexcept { load::release(memory); }
// clang-format on
