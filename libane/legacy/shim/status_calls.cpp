// SPDX-License-Identifier: MIT
// Asking about the node and its directory.
#include "libane/legacy/shim/entries.hpp"
#include "libane/legacy/shim/interpose.hpp"

#include <fcntl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstring>

using namespace ane::shim;

namespace {

constinit Next<int(const char*, struct stat*)> next_stat("stat"), next_lstat("lstat");
constinit Next<int(int, struct stat*)> next_fstat("fstat");
constinit Next<int(int, const char*, struct stat*, int)> next_fstatat("fstatat");
constinit Next<int(int, const char*, int, unsigned, struct statx*)> next_statx("statx");
constinit Next<int(const char*, int)> next_access("access"), next_euidaccess("euidaccess");
constinit Next<int(int, const char*, int, int)> next_faccessat("faccessat");
constinit Next<ssize_t(const char*, const char*, void*, size_t)> next_getxattr("getxattr"),
    next_lgetxattr("lgetxattr");
constinit Next<ssize_t(const char*, char*, size_t)> next_listxattr("listxattr"),
    next_llistxattr("llistxattr");
constinit Next<ssize_t(const char*, char*, size_t)> next_readlink("readlink");
constinit Next<char*(const char*, char*)> next_realpath("realpath");
constinit Next<char*(const char*, char*, size_t)> next_fortified_realpath("__realpath_chk");

int fail(int error) {
    errno = error;
    return -1;
}

int describe(Entry entry, struct stat* status) {
    *status = status_of(entry);
    return 0;
}

int describe(Entry entry, struct statx* extended) {
    const struct stat status = status_of(entry);
    const auto stamp = [](const timespec& time) {
        return statx_timestamp{time.tv_sec, static_cast<__u32>(time.tv_nsec)};
    };
    *extended = {.stx_mask = STATX_BASIC_STATS,
                 .stx_blksize = static_cast<__u32>(status.st_blksize),
                 .stx_nlink = static_cast<__u32>(status.st_nlink),
                 .stx_uid = status.st_uid,
                 .stx_gid = status.st_gid,
                 .stx_mode = static_cast<__u16>(status.st_mode),
                 .stx_ino = status.st_ino,
                 .stx_atime = stamp(status.st_atim),
                 .stx_ctime = stamp(status.st_ctim),
                 .stx_mtime = stamp(status.st_mtim),
                 .stx_rdev_major = major(status.st_rdev),
                 .stx_rdev_minor = minor(status.st_rdev),
                 .stx_dev_major = major(status.st_dev),
                 .stx_dev_minor = minor(status.st_dev)};
    return 0;
}

int check_access(Entry entry, int wanted) {
    return wanted & (entry == Entry::Node ? X_OK : W_OK) ? fail(EACCES) : 0;
}

bool is_ours(const char* path) {
    return entry_at(AT_FDCWD, path) != Entry::None;
}

/// `room` is null, or has PATH_MAX bytes.
char* resolve(Entry entry, char* room) {
    const char* path = entry == Entry::Node ? node_path : directory_path;
    return room ? static_cast<char*>(std::memcpy(room, path, std::strlen(path) + 1))
                : ::strdup(path);
}

} // namespace

INTERPOSE("stat", int, shim_stat, (const char* path, struct stat* status)) {
    const Entry entry = entry_at(AT_FDCWD, path);
    return entry == Entry::None ? next_stat(path, status) : describe(entry, status);
}

INTERPOSE("lstat", int, shim_lstat, (const char* path, struct stat* status)) {
    const Entry entry = entry_at(AT_FDCWD, path);
    return entry == Entry::None ? next_lstat(path, status) : describe(entry, status);
}

INTERPOSE("fstat", int, shim_fstat, (int descriptor, struct stat* status)) {
    const int result = next_fstat(descriptor, status);
    // Stand-ins are empty, which spares most files a second look.
    const Entry entry = result == 0 && status->st_size == 0 ? entry_of(descriptor) : Entry::None;
    return entry == Entry::None ? result : describe(entry, status);
}

INTERPOSE("fstatat", int, shim_fstatat,
          (int directory, const char* path, struct stat* status, int flags)) {
    const Entry entry = entry_at(directory, path, flags);
    return entry == Entry::None ? next_fstatat(directory, path, status, flags)
                                : describe(entry, status);
}

INTERPOSE("statx", int, shim_statx,
          (int directory, const char* path, int flags, unsigned mask, struct statx* status)) {
    const Entry entry = entry_at(directory, path, flags);
    return entry == Entry::None ? next_statx(directory, path, flags, mask, status)
                                : describe(entry, status);
}

// Programs built against a C library older than glibc 2.33 call these instead.

INTERPOSE("__xstat", int, shim_xstat, (int /*version*/, const char* path, struct stat* status)) {
    return shim_stat(path, status);
}

INTERPOSE("__lxstat", int, shim_lxstat, (int /*version*/, const char* path, struct stat* status)) {
    return shim_lstat(path, status);
}

INTERPOSE("__fxstat", int, shim_fxstat, (int /*version*/, int descriptor, struct stat* status)) {
    return shim_fstat(descriptor, status);
}

INTERPOSE("__fxstatat", int, shim_fxstatat,
          (int /*version*/, int directory, const char* path, struct stat* status, int flags)) {
    return shim_fstatat(directory, path, status, flags);
}

INTERPOSE("access", int, shim_access, (const char* path, int wanted)) {
    const Entry entry = entry_at(AT_FDCWD, path);
    return entry == Entry::None ? next_access(path, wanted) : check_access(entry, wanted);
}

INTERPOSE("euidaccess", int, shim_euidaccess, (const char* path, int wanted)) {
    const Entry entry = entry_at(AT_FDCWD, path);
    return entry == Entry::None ? next_euidaccess(path, wanted) : check_access(entry, wanted);
}

INTERPOSE("faccessat", int, shim_faccessat,
          (int directory, const char* path, int wanted, int flags)) {
    const Entry entry = entry_at(directory, path, flags);
    return entry == Entry::None ? next_faccessat(directory, path, wanted, flags)
                                : check_access(entry, wanted);
}

INTERPOSE("readlink", ssize_t, shim_readlink, (const char* path, char* target, size_t size)) {
    return is_ours(path) ? fail(EINVAL) : next_readlink(path, target, size);
}

INTERPOSE("realpath", char*, shim_realpath, (const char* path, char* room)) {
    const Entry entry = entry_at(AT_FDCWD, path);
    return entry == Entry::None ? next_realpath(path, room) : resolve(entry, room);
}

INTERPOSE("__realpath_chk", char*, shim_fortified_realpath,
          (const char* path, char* room, size_t size)) {
    const Entry entry = size < PATH_MAX ? Entry::None : entry_at(AT_FDCWD, path);
    return entry == Entry::None ? next_fortified_realpath(path, room, size) : resolve(entry, room);
}

// `ls -l` asks for these, and complains of a file that is not there.

INTERPOSE("getxattr", ssize_t, shim_getxattr,
          (const char* path, const char* name, void* value, size_t size)) {
    return is_ours(path) ? fail(ENODATA) : next_getxattr(path, name, value, size);
}

INTERPOSE("lgetxattr", ssize_t, shim_lgetxattr,
          (const char* path, const char* name, void* value, size_t size)) {
    return is_ours(path) ? fail(ENODATA) : next_lgetxattr(path, name, value, size);
}

INTERPOSE("listxattr", ssize_t, shim_listxattr, (const char* path, char* names, size_t size)) {
    return is_ours(path) ? 0 : next_listxattr(path, names, size);
}

INTERPOSE("llistxattr", ssize_t, shim_llistxattr, (const char* path, char* names, size_t size)) {
    return is_ours(path) ? 0 : next_llistxattr(path, names, size);
}

INTERPOSE_ALIAS("stat64", "stat", shim_stat);
INTERPOSE_ALIAS("lstat64", "lstat", shim_lstat);
INTERPOSE_ALIAS("fstat64", "fstat", shim_fstat);
INTERPOSE_ALIAS("fstatat64", "fstatat", shim_fstatat);
INTERPOSE_ALIAS("__xstat64", "__xstat", shim_xstat);
INTERPOSE_ALIAS("__lxstat64", "__lxstat", shim_lxstat);
INTERPOSE_ALIAS("__fxstat64", "__fxstat", shim_fxstat);
INTERPOSE_ALIAS("__fxstatat64", "__fxstatat", shim_fxstatat);
INTERPOSE_ALIAS("eaccess", "euidaccess", shim_euidaccess);
