// SPDX-License-Identifier: MIT
// An open file's device addresses, and the DART that translates them.
#pragma once

#include "libane/mock/datapath/datapath.hpp"

#include <atomic>
#include <map>
#include <mutex>
#include <vector>

namespace ane::transport {

/// Safe from any thread. Translation takes no lock.
class AddressSpace final : public mock::Bus {
public:
    enum class Access { Read, ReadWrite };

    /// Keeps memory visible to the device for as long as it lives.
    class Mapping {
    public:
        /// `memory` is whole device pages. Throws Refusal if there is no room.
        Mapping(AddressSpace& space, std::span<std::byte> memory, Access access)
            : space_(space), address_(space.map(memory, access)) {}
        Mapping(const Mapping&) = delete;
        Mapping& operator=(const Mapping&) = delete;
        ~Mapping() { space_.unmap(address_); }

        uint32_t address() const { return address_; }

    private:
        AddressSpace& space_;
        uint32_t address_;
    };

    AddressSpace();

    void read(uint32_t address, std::span<std::byte> into) override;
    void write(uint32_t address, std::span<const std::byte> from) override;

private:
    /// The host's address of each device page; null where the access would fault.
    using PageTable = std::vector<std::atomic<std::byte*>>;

    uint32_t map(std::span<std::byte> memory, Access access);
    void unmap(uint32_t address);

    PageTable readable_;
    PageTable writable_;
    std::mutex mutex_;                    ///< Guards `ranges_`, and changes to the tables.
    std::map<uint32_t, uint32_t> ranges_; ///< Bytes mapped at each address.
};

} // namespace ane::transport
