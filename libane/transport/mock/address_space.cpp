// SPDX-License-Identifier: MIT
#include "libane/transport/mock/address_space.hpp"

#include "libane/transport/drm/refusal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace ane::transport {
namespace {

constexpr size_t page_bytes = ANE_PAGE_BYTES;
constexpr size_t page_count = ANE_IOVA_END / page_bytes;

[[noreturn, gnu::cold]] void fault(const char* access, size_t address) {
    throw mock::Fault(fmt::format("DART fault: cannot {} address {:#x}", access, address));
}

/// Calls `copy(host address, bytes done, bytes)` for each page's part of an access.
template <typename Table, typename Copy>
void for_each_page(const Table& table, const char* access, size_t address, size_t bytes,
                   Copy copy) {
    for (size_t done = 0; done < bytes;) {
        const size_t at = address + done;
        const size_t index = at / page_bytes;
        // Relaxed: the locks that carried the job here have ordered its mappings before this.
        std::byte* page =
            index < page_count ? table[index].load(std::memory_order_relaxed) : nullptr;
        if (!page)
            fault(access, at);
        const size_t part = std::min(bytes - done, page_bytes - at % page_bytes);
        copy(page + at % page_bytes, done, part);
        done += part;
    }
}

} // namespace

AddressSpace::AddressSpace() : readable_(page_count), writable_(page_count) {}

// These use memmove because GCC expands a memcpy of bounded size into slow string instructions.
void AddressSpace::read(uint32_t address, std::span<std::byte> into) {
    for_each_page(readable_, "read", address, into.size(),
                  [&](const std::byte* host, size_t done, size_t bytes) {
                      std::memmove(into.data() + done, host, bytes);
                  });
}

void AddressSpace::write(uint32_t address, std::span<const std::byte> from) {
    for_each_page(writable_, "write", address, from.size(),
                  [&](std::byte* host, size_t done, size_t bytes) {
                      std::memmove(host, from.data() + done, bytes);
                  });
}

/// First fit. An unmapped page separates neighbours, so that an overrun faults.
uint32_t AddressSpace::map(std::span<std::byte> memory, Access access) {
    const std::lock_guard lock(mutex_);
    size_t address = ANE_IOVA_START;
    for (const auto& [start, bytes] : ranges_) {
        if (address + memory.size() + page_bytes <= start)
            break;
        address = size_t{start} + bytes + page_bytes;
    }
    if (address + memory.size() > size_t{ANE_IOVA_START} + ANE_IOVA_BYTES)
        throw Refusal(ENOSPC,
                      fmt::format("the address space has no room for {} bytes", memory.size()));

    ranges_.emplace(address, memory.size());
    for (size_t offset = 0; offset < memory.size(); offset += page_bytes) {
        const size_t index = (address + offset) / page_bytes;
        readable_[index] = &memory[offset];
        writable_[index] = access == Access::ReadWrite ? &memory[offset] : nullptr;
    }
    return static_cast<uint32_t>(address);
}

void AddressSpace::unmap(uint32_t address) {
    const std::lock_guard lock(mutex_);
    const size_t end = size_t{address} + ranges_.extract(address).mapped();
    for (size_t index = address / page_bytes; index < end / page_bytes; ++index) {
        readable_[index] = nullptr;
        writable_[index] = nullptr;
    }
}

} // namespace ane::transport
