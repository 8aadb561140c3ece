// SPDX-License-Identifier: MIT
// Opening, using and closing the node. dup, fcntl and munmap need no help: the descriptors and the
// mappings are real ones.
#include "libane/legacy/shim/entries.hpp"
#include "libane/legacy/shim/interpose.hpp"
#include "libane/legacy/shim/open_devices.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstring>

using namespace ane::shim;

namespace {

constinit Next<int(const char*, int, mode_t)> next_open("open");
constinit Next<int(int, const char*, int, mode_t)> next_openat("openat");
constinit Next<int(const char*, int)> next_fortified_open("__open_2");
constinit Next<int(int, const char*, int)> next_fortified_openat("__openat_2");
constinit Next<FILE*(const char*, const char*)> next_fopen("fopen");
constinit Next<int(int)> next_close("close");
constinit Next<int(int, unsigned long, void*)> next_ioctl("ioctl");
constinit Next<void*(void*, size_t, int, int, int, off_t)> next_mmap("mmap");

int fail(int error) {
    errno = error;
    return -1;
}

void* fail_to_map(int error) {
    errno = error;
    return MAP_FAILED;
}

bool has_mode(int flags) {
    return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
}

int open_entry(Entry entry, int flags) {
    if ((flags & O_CREAT) && (flags & O_EXCL))
        return fail(EEXIST);
    if (entry == Entry::Directory && (flags & O_ACCMODE) != O_RDONLY)
        return fail(EISDIR);
    if (entry == Entry::Node && (flags & O_DIRECTORY))
        return fail(ENOTDIR);
    if (entry == Entry::Directory || (flags & O_PATH))
        return open_stand_in(entry, flags & O_CLOEXEC);
    return open_device(flags & O_CLOEXEC);
}

/// The mock maps a buffer where it likes, for reading and writing.
void* adjust_mapping(void* memory, void* address, size_t bytes, int protection, int flags) {
    void* placed = MAP_FAILED;
    if (::mprotect(memory, bytes, protection) == 0)
        placed = flags & MAP_FIXED
                     ? ::mremap(memory, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, address)
                     : memory;
    if (placed == MAP_FAILED)
        ::munmap(memory, bytes);
    return placed;
}

} // namespace

INTERPOSE("open", int, shim_open, (const char* path, int flags, ...)) {
    if (const Entry entry = entry_at(AT_FDCWD, path); entry != Entry::None)
        return open_entry(entry, flags);
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = has_mode(flags) ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return next_open.variadic<const char*, int>(path, flags, mode);
}

INTERPOSE("openat", int, shim_openat, (int directory, const char* path, int flags, ...)) {
    if (const Entry entry = entry_at(directory, path); entry != Entry::None)
        return open_entry(entry, flags);
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = has_mode(flags) ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return next_openat.variadic<int, const char*, int>(directory, path, flags, mode);
}

INTERPOSE("__open_2", int, shim_fortified_open, (const char* path, int flags)) {
    const Entry entry = entry_at(AT_FDCWD, path);
    return entry == Entry::None ? next_fortified_open(path, flags) : open_entry(entry, flags);
}

INTERPOSE("__openat_2", int, shim_fortified_openat, (int directory, const char* path, int flags)) {
    const Entry entry = entry_at(directory, path);
    return entry == Entry::None ? next_fortified_openat(directory, path, flags)
                                : open_entry(entry, flags);
}

INTERPOSE("fopen", FILE*, shim_fopen, (const char* path, const char* mode)) {
    if (entry_at(AT_FDCWD, path) != Entry::Node)
        return next_fopen(path, mode);
    const int descriptor = open_device(std::strchr(mode, 'e') != nullptr);
    FILE* file = descriptor < 0 ? nullptr : ::fdopen(descriptor, mode);
    if (descriptor >= 0 && !file)
        ::close(descriptor);
    return file;
}

INTERPOSE("close", int, shim_close, (int descriptor)) {
    if (has_open_devices() && entry_of(descriptor) == Entry::Node)
        return close_device(descriptor, [](int closing) { return next_close(closing); });
    return next_close(descriptor);
}

INTERPOSE("ioctl", int, shim_ioctl, (int descriptor, unsigned long request, ...)) {
    va_list rest;
    va_start(rest, request);
    void* argument = va_arg(rest, void*);
    va_end(rest);

    const ino_t inode = _IOC_TYPE(request) == DRM_IOCTL_BASE ? node_inode(descriptor) : 0;
    if (inode == 0)
        return next_ioctl.variadic<int, unsigned long>(descriptor, request, argument);
    int result = 0;
    try {
        const std::shared_ptr<Device> device = find_device(inode);
        // The kernel reads 32 bits, so a request that was sign-extended from an int still works.
        result = device ? device->ioctl(static_cast<uint32_t>(request), argument) : -ENODEV;
    } catch (const std::exception& failure) {
        say("the mock failed: ", failure.what());
        result = -EIO;
    }
    return result == 0 ? 0 : fail(-result);
}

INTERPOSE("mmap", void*, shim_mmap,
          (void* address, size_t bytes, int protection, int flags, int descriptor, off_t offset)) {
    const ino_t inode = flags & MAP_ANONYMOUS ? 0 : node_inode(descriptor);
    if (inode == 0)
        return next_mmap(address, bytes, protection, flags, descriptor, offset);
    if ((flags & MAP_SHARED) == 0)
        return fail_to_map(EINVAL);
    const std::shared_ptr<Device> device = find_device(inode);
    if (!device)
        return fail_to_map(ENODEV);
    void* memory = device->map(bytes, offset);
    return memory ? adjust_mapping(memory, address, bytes, protection, flags) : MAP_FAILED;
}

INTERPOSE_ALIAS("open64", "open", shim_open);
INTERPOSE_ALIAS("openat64", "openat", shim_openat);
INTERPOSE_ALIAS("__open64_2", "__open_2", shim_fortified_open);
INTERPOSE_ALIAS("__openat64_2", "__openat_2", shim_fortified_openat);
INTERPOSE_ALIAS("fopen64", "fopen", shim_fopen);
INTERPOSE_ALIAS("mmap64", "mmap", shim_mmap);
