// SPDX-License-Identifier: MIT
#include "compiler/support/byte_buffer.hpp"

#include "compiler/support/arithmetic.hpp"
#include "compiler/support/parallel.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>
#include <utility>

namespace ane {
namespace {

/// Linux aligns a mapping whose size is a multiple of this.
constexpr size_t huge_page = size_t{2} << 20;

size_t in_huge_pages(size_t bytes) {
    return (bytes + huge_page - 1) / huge_page * huge_page;
}

std::byte* mapped(void* address) {
    if (address == MAP_FAILED)
        throw std::bad_alloc();
    return static_cast<std::byte*>(address);
}

} // namespace

ByteBuffer::ByteBuffer(size_t size) : size_(size), capacity_(in_huge_pages(size)) {
    if (size == 0)
        return;
    first_ = mapped(
        ::mmap(nullptr, capacity_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    // Touched before the advice, the last part keeps small pages, and so wastes nothing.
    first_[size - 1] = {};
    ::madvise(first_, capacity_, MADV_HUGEPAGE);
}

ByteBuffer::~ByteBuffer() {
    if (first_)
        ::munmap(first_, capacity_);
}

bool ByteBuffer::operator==(const ByteBuffer& other) const {
    return std::ranges::equal(*this, other);
}

std::span<std::byte> ByteBuffer::extend(size_t count) {
    if (!first_) {
        *this = ByteBuffer(count);
        return *this;
    }
    if (size_ + count > capacity_) {
        const size_t capacity = in_huge_pages(size_ + count + size_ / 4);
        first_ = mapped(::mremap(first_, capacity_, capacity, MREMAP_MAYMOVE));
        capacity_ = capacity;
    }
    return {first_ + std::exchange(size_, size_ + count), count};
}

void ByteBuffer::append(std::span<const std::byte> bytes) {
    std::ranges::copy(bytes, extend(bytes.size()).data());
}

void ByteBuffer::swap(ByteBuffer& other) noexcept {
    std::swap(first_, other.first_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
}

std::vector<SharedBytes> copy_aligned(std::span<const std::span<const std::byte>> parts) {
    constexpr int64_t cache_line = 64;
    std::vector<int64_t> starts = {0};
    for (const auto& part : parts)
        starts.push_back(starts.back() + align_up(std::ssize(part), cache_line));
    const int64_t total = starts.back();
    const auto buffer = std::make_shared<ByteBuffer>(total);
    // Each page has one writer, so that no two threads fault it in.
    constexpr int64_t page = huge_page;
    parallel_for(ceil_div(total, page), threads_for(total / 8), [&](int64_t index) {
        const int64_t end = std::min(total, (index + 1) * page);
        auto part = std::ranges::upper_bound(starts, index * page) - starts.begin() - 1;
        for (; starts[part] < end; ++part) {
            const int64_t from = std::max<int64_t>(index * page - starts[part], 0);
            const int64_t to = std::min<int64_t>(end - starts[part], std::ssize(parts[part]));
            if (from < to)
                std::ranges::copy(parts[part].subspan(from, to - from),
                                  buffer->data() + starts[part] + from);
        }
    });
    std::vector<SharedBytes> copies;
    copies.reserve(parts.size());
    for (size_t i = 0; i < parts.size(); ++i)
        copies.push_back({buffer, {buffer->data() + starts[i], parts[i].size()}});
    return copies;
}

} // namespace ane
