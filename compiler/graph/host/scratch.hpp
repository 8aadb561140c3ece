// SPDX-License-Identifier: MIT
// The kernels' temporaries, which come from the pool of the Evaluator that is running, if any.
#pragma once

#include <memory_resource>
#include <vector>

namespace ane::graph::host {

inline std::pmr::memory_resource*& scratch_memory() {
    thread_local std::pmr::memory_resource* memory = std::pmr::new_delete_resource();
    return memory;
}

template <typename T>
struct ScratchAllocator {
    using value_type = T;

    std::pmr::memory_resource* memory = scratch_memory();

    ScratchAllocator() = default;
    template <typename Other>
    ScratchAllocator(const ScratchAllocator<Other>& other) : memory(other.memory) {}

    T* allocate(size_t count) {
        return static_cast<T*>(memory->allocate(count * sizeof(T), alignof(T)));
    }
    void deallocate(T* items, size_t count) {
        memory->deallocate(items, count * sizeof(T), alignof(T));
    }
    bool operator==(const ScratchAllocator&) const = default;
};

template <typename T>
using Scratch = std::vector<T, ScratchAllocator<T>>;

} // namespace ane::graph::host
