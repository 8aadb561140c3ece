// SPDX-License-Identifier: MIT
#include "libane/transport/mock/darts.hpp"

namespace ane::transport {
namespace {

constexpr uint32_t stray_bytes = 1 << 20;

} // namespace

template <typename Access>
void Darts::translate(uint32_t address, std::optional<uint32_t> stray, Access access) try {
    if (!space_)
        throw mock::Fault("DART fault: the engine is in no address space");
    access(address % ANE_PAGE_BYTES == stray ? address + stray_bytes : address);
} catch (const mock::Fault&) {
    faulted_.store(true, std::memory_order_relaxed);
    throw;
}

void Darts::read(uint32_t address, std::span<std::byte> into) {
    translate(address, stray_read_, [&](uint32_t target) { space_->read(target, into); });
}

void Darts::write(uint32_t address, std::span<const std::byte> from) {
    translate(address, stray_write_, [&](uint32_t target) { space_->write(target, from); });
}

} // namespace ane::transport
