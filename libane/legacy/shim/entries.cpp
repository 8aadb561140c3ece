// SPDX-License-Identifier: MIT
#include "libane/legacy/shim/entries.hpp"

#include "libane/legacy/shim/interpose.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <string_view>

namespace ane::shim {
namespace {

constexpr unsigned accel_major = 261;
constexpr std::string_view directory_name = "accel";

/// A stand-in is an empty memfd, sealed, whose time of modification is this plus its Entry.
constexpr time_t mark_seconds = 0x0a4e'0a4e;

constinit Next<int(int, const char*, struct stat*, int)> next_fstatat("fstatat");

class KeptErrno {
public:
    ~KeptErrno() { errno = kept_; }

private:
    int kept_ = errno;
};

/// Asks the kernel, as another preloaded library might disguise the file too.
Entry marked_entry(int descriptor, struct stat& status) {
    const KeptErrno kept;
    if (descriptor < 0 || ::syscall(SYS_fstat, descriptor, &status) != 0 ||
        !S_ISREG(status.st_mode) || status.st_size != 0 || status.st_nlink > 1)
        return Entry::None;
    for (const Entry entry : {Entry::Directory, Entry::Node})
        if (status.st_mtime == mark_seconds + static_cast<int>(entry) &&
            ::fcntl(descriptor, F_GET_SEALS) > 0)
            return entry;
    return Entry::None;
}

/// Whether `path`, which may be empty, leads from `directory` to the real directory `wanted`.
bool leads_to(int directory, std::string_view path, const char* wanted) {
    char text[PATH_MAX];
    if (path.size() >= sizeof text)
        return false;
    text[path.copy(text, path.size())] = '\0';
    struct stat found, expected;
    return next_fstatat(directory, text, &found, AT_EMPTY_PATH) == 0 &&
           next_fstatat(AT_FDCWD, wanted, &expected, 0) == 0 && found.st_dev == expected.st_dev &&
           found.st_ino == expected.st_ino;
}

/// Drops any slashes and "." from the end, and splits off the last name.
std::string_view take_last_name(std::string_view& path) {
    for (;;) {
        while (path.size() > 1 && path.ends_with('/'))
            path.remove_suffix(1);
        const std::string_view name = path.substr(path.rfind('/') + 1);
        path.remove_suffix(name.size());
        if (name != ".")
            return name;
    }
}

bool is_the_directory(int directory, std::string_view path) {
    const std::string_view name = take_last_name(path);
    if (name.empty() && path.empty())
        return entry_of(directory) == Entry::Directory;
    return name == directory_name && leads_to(directory, path, "/dev");
}

} // namespace

Entry entry_at(int directory, const char* path, int flags) {
    if (!path || *path == '\0')
        return flags & AT_EMPTY_PATH ? entry_of(directory) : Entry::None;
    const KeptErrno kept;
    std::string_view parent = path;
    if (parent.ends_with(node_name) && take_last_name(parent) == node_name)
        return is_the_directory(directory, parent) || leads_to(directory, parent, directory_path)
                   ? Entry::Node
                   : Entry::None;
    // The machine's own directory serves if it has an entry of the node's name.
    return is_the_directory(directory, path) && !real_node_exists() ? Entry::Directory
                                                                    : Entry::None;
}

Entry entry_of(int descriptor) {
    struct stat status;
    return marked_entry(descriptor, status);
}

ino_t node_inode(int descriptor) {
    struct stat status;
    return marked_entry(descriptor, status) == Entry::Node ? status.st_ino : 0;
}

int open_stand_in(Entry entry, bool close_on_exec) {
    const int file =
        ::memfd_create("ane-shim", MFD_ALLOW_SEALING | (close_on_exec ? MFD_CLOEXEC : 0));
    if (file < 0)
        return -1;
    const timespec mark = {.tv_sec = mark_seconds + static_cast<int>(entry)};
    const timespec times[] = {mark, mark};
    if (::fcntl(file, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_WRITE | F_SEAL_SEAL) == 0 &&
        ::futimens(file, times) == 0)
        return file;
    const KeptErrno kept;
    ::close(file);
    return -1;
}

struct stat status_of(Entry entry) {
    // The file system and the times are those of /dev.
    struct stat status = {};
    next_fstatat(AT_FDCWD, "/dev", &status, 0);
    const bool is_node = entry == Entry::Node;
    status.st_ino = mark_seconds + static_cast<int>(entry);
    status.st_mode = is_node ? S_IFCHR | 0666 : S_IFDIR | 0755;
    status.st_nlink = is_node ? 1 : 2;
    status.st_rdev = is_node ? makedev(accel_major, 0) : 0;
    status.st_size = status.st_blocks = 0;
    return status;
}

bool real_node_exists() {
    const KeptErrno kept;
    struct stat status;
    return next_fstatat(AT_FDCWD, node_path, &status, 0) == 0;
}

} // namespace ane::shim
