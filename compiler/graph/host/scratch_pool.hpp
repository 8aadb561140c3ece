// SPDX-License-Identifier: MIT
// libstdc++'s unsynchronized_pool_resource would do, but it crashes if one of its own allocations
// fails.
#pragma once

#include <array>
#include <memory_resource>

namespace ane::graph::host {

/// Keeps the blocks of up to 4 MiB that it is given back, in sizes that are powers of two.
class ScratchPool final : public std::pmr::memory_resource {
public:
    ScratchPool() = default;
    ScratchPool(const ScratchPool&) = delete;
    ScratchPool& operator=(const ScratchPool&) = delete;
    ~ScratchPool() override;

private:
    static constexpr size_t largest_kept_log2 = 22;

    struct Block {
        Block* next;
    };

    void* do_allocate(size_t bytes, size_t alignment) override;
    void do_deallocate(void* memory, size_t bytes, size_t alignment) override;
    bool do_is_equal(const memory_resource& other) const noexcept override {
        return this == &other;
    }

    std::array<Block*, largest_kept_log2 + 1> unused_ = {}; ///< By the logarithm of their size.
};

} // namespace ane::graph::host
