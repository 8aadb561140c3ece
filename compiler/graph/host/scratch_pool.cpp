// SPDX-License-Identifier: MIT
#include "compiler/graph/host/scratch_pool.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace ane::graph::host {
namespace {

constexpr size_t block_alignment = __STDCPP_DEFAULT_NEW_ALIGNMENT__;

size_t log2_of_block(size_t bytes) {
    return std::bit_width(std::max(bytes, block_alignment) - 1);
}

} // namespace

ScratchPool::~ScratchPool() {
    for (Block* block : unused_)
        while (block)
            ::operator delete(std::exchange(block, block->next));
}

void* ScratchPool::do_allocate(size_t bytes, size_t alignment) {
    const size_t log2 = log2_of_block(bytes);
    if (log2 > largest_kept_log2 || alignment > block_alignment)
        return std::pmr::new_delete_resource()->allocate(bytes, alignment);
    if (Block*& first = unused_[log2])
        return std::exchange(first, first->next);
    return ::operator new (size_t{1} << log2);
}

void ScratchPool::do_deallocate(void* memory, size_t bytes, size_t alignment) {
    const size_t log2 = log2_of_block(bytes);
    if (log2 > largest_kept_log2 || alignment > block_alignment)
        std::pmr::new_delete_resource()->deallocate(memory, bytes, alignment);
    else
        unused_[log2] = new (memory) Block{unused_[log2]};
}

} // namespace ane::graph::host
