// SPDX-License-Identifier: MIT
#include "libane/transport/mock/buffer.hpp"

#include "libane/transport/drm/refusal.hpp"

#include <sys/mman.h>

namespace ane::transport {
namespace {

struct stat status_of(const FileDescriptor& file) {
    struct stat status = {};
    if (::fstat(file.get(), &status) != 0)
        throw_errno(errno, "fstat");
    return status;
}

/// A file that shrank under a job would kill the process, so this asks what udmabuf asks.
struct stat checked_status(const FileDescriptor& file) {
    const int seals = ::fcntl(file.get(), F_GET_SEALS);
    if (seals < 0 || (seals & F_SEAL_SHRINK) == 0)
        throw Refusal(EINVAL, "the mock imports only a memfd that is sealed against shrinking");
    const struct stat status = status_of(file);
    if (status.st_size == 0 || status.st_size % ANE_PAGE_BYTES != 0)
        throw Refusal(EINVAL, "an imported buffer must be whole device pages");
    return status;
}

} // namespace

FileDescriptor create_memory_file(size_t bytes) {
    FileDescriptor file(::memfd_create("ane-buffer", MFD_CLOEXEC | MFD_ALLOW_SEALING),
                        "memfd_create");
    if (::ftruncate(file.get(), static_cast<off_t>(bytes)) != 0 ||
        ::fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
        throw_errno(errno, "sizing a buffer");
    return file;
}

Buffer::Buffer(AddressSpace& space, FileDescriptor file, const Account& account, ane_resource quota)
    : file_(std::move(file)), status_(checked_status(file_)),
      charge_(account.charge(quota, bytes())), memory_(map(bytes()), Unmap{bytes()}),
      mapping_(space, {memory_.get(), bytes()}, AddressSpace::Access::ReadWrite) {}

bool Buffer::is_backed_by(const FileDescriptor& file) const {
    const struct stat other = status_of(file);
    return other.st_dev == status_.st_dev && other.st_ino == status_.st_ino;
}

std::byte* Buffer::map(size_t bytes) const {
    void* memory = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
    if (memory == MAP_FAILED)
        throw_errno(errno, "mapping a buffer");
    return static_cast<std::byte*>(memory);
}

void Buffer::Unmap::operator()(std::byte* memory) const {
    ::munmap(memory, bytes);
}

} // namespace ane::transport
