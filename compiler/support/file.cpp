// SPDX-License-Identifier: MIT
#include "compiler/support/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <array>
#include <random>

namespace ane {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const fs::path& path, std::string_view action, int error = errno) {
    const std::string message = fmt::format("{}: cannot {}: {}", path.string(), action,
                                            std::generic_category().message(error));
    switch (error) {
    case EACCES:
    case EPERM:
    case EROFS:
        throw InputError("{}; check the permissions", message);
    case EEXIST:
    case EINVAL:
    case EISDIR:
    case ELOOP:
    case ENAMETOOLONG:
    case ENOENT:
    case ENOTDIR:
        throw InputError("{}; check the path", message);
    default:
        throw SystemError("{}", message);
    }
}

std::vector<std::byte> read_to_end(const FileDescriptor& file, const fs::path& path) {
    constexpr size_t most_bytes = size_t{2} << 30;
    std::vector<std::byte> contents;
    std::array<std::byte, 65536> block;
    while (const ssize_t count = ::read(file.get(), block.data(), block.size())) {
        if (count > 0 && contents.size() + count > most_bytes)
            throw InputError("{}: the limit for a pipe is 2 GiB; save it as a file", path.string());
        if (count > 0)
            contents.insert(contents.end(), block.begin(), block.begin() + count);
        else if (errno != EINTR)
            fail(path, "read it");
    }
    return contents;
}

void write_all(const FileDescriptor& file, std::span<const std::byte> rest, const fs::path& path) {
    while (!rest.empty()) {
        const ssize_t count = ::write(file.get(), rest.data(), rest.size());
        if (count >= 0)
            rest = rest.subspan(static_cast<size_t>(count));
        else if (errno != EINTR)
            fail(path, "write it");
    }
}

/// A large file that will be synced anyway need not be copied into the page cache first. Returns
/// how much was written: any failure is left for the ordinary way to meet again.
size_t write_past_cache(const FileDescriptor& file, std::span<const std::byte> contents) {
    constexpr size_t least_bytes = size_t{8} << 20;
    constexpr size_t block = 4096;
    const int flags = ::fcntl(file.get(), F_GETFL);
    if (contents.size() < least_bytes ||
        reinterpret_cast<uintptr_t>(contents.data()) % block != 0 ||
        ::fcntl(file.get(), F_SETFL, flags | O_DIRECT) != 0)
        return 0;
    const ssize_t count = ::write(file.get(), contents.data(), contents.size() / block * block);
    ::fcntl(file.get(), F_SETFL, flags);
    return std::max<ssize_t>(count, 0);
}

FileDescriptor open_to_write(const fs::path& file, int flags, const fs::path& shown) {
    FileDescriptor opened(::open(file.c_str(), O_WRONLY | O_CLOEXEC | flags, 0666));
    if (!opened)
        fail(shown, "write it");
    return opened;
}

/// A file without a name, of which a kill leaves nothing; none if it could not be named later.
FileDescriptor open_nameless(const fs::path& directory) {
    if (::access("/proc/self/fd", X_OK) != 0)
        return FileDescriptor();
    return FileDescriptor(
        ::open((directory / ".").c_str(), O_WRONLY | O_CLOEXEC | O_TMPFILE, 0666));
}

bool give_name(const FileDescriptor& nameless, const fs::path& name) {
    const std::string link = fmt::format("/proc/self/fd/{}", nameless.get());
    return ::linkat(AT_FDCWD, link.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

} // namespace

FileBytes::FileBytes(const fs::path& path) {
    FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status = {};
    if (!file || ::fstat(file.get(), &status) != 0)
        fail(path, "read it");
    if (S_ISCHR(status.st_mode))
        throw InputError("{}: this is a device, not a file; check the path", path.string());
    const auto size = static_cast<size_t>(status.st_size);
    void* address = S_ISREG(status.st_mode)
                        ? ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0)
                        : MAP_FAILED;
    if (address == MAP_FAILED) {
        read_ = read_to_end(file, path);
    } else {
        mapped_ = {static_cast<const std::byte*>(address), size};
        file_ = std::move(file);
    }
}

FileBytes::~FileBytes() {
    if (!mapped_.empty())
        ::munmap(const_cast<std::byte*>(mapped_.data()), mapped_.size());
}

void refuse_placeholder(std::span<const std::byte> contents) {
    if (contents.empty())
        throw InputError("the file is empty; download or export it again");
    if (as_text(contents).starts_with("version https://git-lfs"))
        throw InputError("this is a Git LFS pointer, not the file itself; run `git lfs pull`");
}

Drafts::~Drafts() {
    for (const Draft& draft : drafts_)
        ::unlink(draft.file.c_str());
}

void Drafts::add(const fs::path& path, std::span<const std::byte> contents) {
    struct stat old = {};
    const bool exists = ::stat(path.c_str(), &old) == 0;
    if (!exists && errno != ENOENT)
        fail(path, "write it");
    if (exists && !S_ISREG(old.st_mode)) {
        // Renaming over a pipe or a device would replace it with a file.
        write_all(open_to_write(path, 0, path), contents, path);
        return;
    }
    const fs::path target = exists ? fs::canonical(path) : path;
    const fs::path draft =
        target.parent_path() / fmt::format(".ane-{:08x}.tmp", std::random_device()());
    const auto fill = [&](const FileDescriptor& file) {
        if (exists)
            ::fchmod(file.get(), old.st_mode & ACCESSPERMS); // Some file systems have no modes.
        write_all(file, contents.subspan(write_past_cache(file, contents)), path);
        if (::fsync(file.get()) != 0)
            fail(path, "write it");
    };
    if (const FileDescriptor nameless = open_nameless(target.parent_path())) {
        fill(nameless);
        if (give_name(nameless, draft)) {
            drafts_.push_back({draft, target});
            return;
        }
    }
    const FileDescriptor file = open_to_write(draft, O_CREAT | O_EXCL, path);
    drafts_.push_back({draft, target});
    fill(file);
}

void Drafts::publish() {
    for (; !drafts_.empty(); drafts_.pop_back())
        if (::rename(drafts_.back().file.c_str(), drafts_.back().target.c_str()) != 0)
            fail(drafts_.back().target, "write it");
}

void write_file(const fs::path& path, std::span<const std::byte> contents) {
    Drafts drafts;
    drafts.add(path, contents);
    drafts.publish();
}

void make_directory(const fs::path& path) {
    std::error_code error;
    fs::create_directories(path, error);
    if (error)
        fail(path, "create the directory", error.value());
}

} // namespace ane
