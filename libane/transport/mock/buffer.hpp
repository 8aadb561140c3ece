// SPDX-License-Identifier: MIT
// A GEM buffer. A sealed memfd stands in for both its pages and its dma-buf.
#pragma once

#include "libane/transport/file_descriptor.hpp"
#include "libane/transport/mock/account.hpp"
#include "libane/transport/mock/address_space.hpp"

#include <sys/stat.h>

namespace ane::transport {

/// A file of zeros that cannot change size.
FileDescriptor create_memory_file(size_t bytes);

class Buffer {
public:
    /// Throws Refusal unless `file` is a memfd of whole device pages that cannot shrink, and
    /// fits in `quota`.
    Buffer(AddressSpace& space, FileDescriptor file, const Account& account, ane_resource quota);

    uint32_t address() const { return mapping_.address(); }
    size_t bytes() const { return static_cast<size_t>(status_.st_size); }
    std::span<const std::byte> contents() const { return {memory_.get(), bytes()}; }
    int file() const { return file_.get(); }
    bool is_backed_by(const FileDescriptor& file) const;

    /// A new CPU mapping of the first `bytes`, which may outlive the buffer.
    std::byte* map(size_t bytes) const;

private:
    struct Unmap {
        size_t bytes;
        void operator()(std::byte* memory) const;
    };

    FileDescriptor file_;
    struct stat status_;
    Account::Charge charge_;
    std::unique_ptr<std::byte, Unmap> memory_;
    AddressSpace::Mapping mapping_;
};

} // namespace ane::transport
