// SPDX-License-Identifier: MIT
// The engine's way to memory, which leads into one address space at a time.
#pragma once

#include "libane/mock/datapath/datapath.hpp"

#include <atomic>
#include <optional>

namespace ane::transport {

class Darts final : public mock::Bus {
public:
    /// An access that starts at one of these offsets in its page lands 1 MiB further on.
    explicit Darts(std::optional<uint32_t> stray_read = {},
                   std::optional<uint32_t> stray_write = {})
        : stray_read_(stray_read), stray_write_(stray_write) {}

    /// With null, every access faults. Only while the engine is idle.
    void enter(mock::Bus* space) { space_ = space; }
    /// Whether an access has been refused since the last call.
    bool take_fault() { return faulted_.exchange(false, std::memory_order_relaxed); }

    void read(uint32_t address, std::span<std::byte> into) override;
    void write(uint32_t address, std::span<const std::byte> from) override;

private:
    template <typename Access>
    void translate(uint32_t address, std::optional<uint32_t> stray, Access access);

    const std::optional<uint32_t> stray_read_, stray_write_;
    mock::Bus* space_ = nullptr;
    std::atomic<bool> faulted_ = false;
};

} // namespace ane::transport
