// SPDX-License-Identifier: MIT
#include "libane/compiler/disk_cache.hpp"

#include "compiler/program/formats.hpp"
#include "compiler/support/file.hpp"
#include "compiler/support/file_descriptor.hpp"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>

namespace ane::api {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t default_most_bytes = uint64_t{4} << 30;
constexpr const char* extension = ".cached.anep";
constexpr const char* draft_pattern = ".ane-????????.tmp";
/// A draft this old was left by a process that was killed.
constexpr std::chrono::hours draft_lifetime{1};
constexpr std::chrono::seconds longest_wait{30};

fs::path users_directory() {
    const auto variable = [](const char* name) {
        const char* value = std::getenv(name);
        return fs::path(value ? value : "");
    };
    if (fs::path chosen = variable("ANE_CACHE_DIR"); !chosen.empty())
        return chosen;
    if (const fs::path caches = variable("XDG_CACHE_HOME"); caches.is_absolute())
        return caches / "ane/programs";
    if (const fs::path home = variable("HOME"); home.is_absolute())
        return home / ".cache/ane/programs";
    throw InputError("there is no home directory");
}

/// Excludes others from one key, by locking one byte of a file that is never removed. It only
/// saves work, so it gives up where locks fail, on a signal, and on a holder that may be stopped.
class Turn {
public:
    Turn(const fs::path& directory, const Digest& key)
        : file_(::open((directory / ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)),
          byte_(std::stoll(key.text().substr(0, 7), nullptr, 16)) {
        const auto deadline = std::chrono::steady_clock::now() + longest_wait;
        const timespec pause = {.tv_nsec = 10'000'000};
        while (!set(F_WRLCK) && errno == EAGAIN && std::chrono::steady_clock::now() < deadline)
            if (::nanosleep(&pause, nullptr) != 0)
                break;
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    /// Closing is not enough: a child forked meanwhile would keep the lock.
    ~Turn() { set(F_UNLCK); }

private:
    bool set(short type) const {
        struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte_, .l_len = 1};
        return ::fcntl(file_.get(), F_OFD_SETLK, &range) == 0;
    }

    FileDescriptor file_;
    off_t byte_;
};

/// Nothing if the file is absent or damaged.
std::optional<SharedBytes> read_entry(const fs::path& path) {
    try {
        const auto file = std::make_shared<const FileBytes>(path);
        program::read(file->bytes(), program::Purpose::Describe);
        ::utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
        return SharedBytes{file, file->bytes()};
    } catch (const InputError&) {
        return std::nullopt;
    }
}

/// Removes the least recently used. Others may be removing files too, and a reader keeps its own.
void trim(const fs::path& directory, uint64_t most_bytes) {
    std::vector<std::tuple<fs::file_time_type, uint64_t, fs::path>> entries;
    for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
        std::error_code gone;
        const std::string name = entry.path().filename();
        const fs::file_time_type used = entry.last_write_time(gone);
        const uint64_t bytes = gone ? 0 : entry.file_size(gone);
        if (gone)
            continue;
        if (name.ends_with(extension))
            entries.emplace_back(used, bytes, entry.path());
        else if (::fnmatch(draft_pattern, name.c_str(), 0) == 0 &&
                 used < fs::file_time_type::clock::now() - draft_lifetime)
            ::unlink(entry.path().c_str());
    }
    std::ranges::sort(entries, std::greater());
    uint64_t total = 0;
    for (const auto& [used, bytes, path] : entries)
        if ((total += bytes) > most_bytes)
            ::unlink(path.c_str());
}

void write_entry(const fs::path& path, std::span<const std::byte> file, uint64_t most_bytes) {
    if (file.size() > most_bytes)
        throw InputError("it has {} bytes, and the cache holds {}", file.size(), most_bytes);
    trim(path.parent_path(), most_bytes - file.size());
    write_file(path, file);
    trim(path.parent_path(), most_bytes); // Others may have taken the same room.
}

} // namespace

CachedProgram find_or_compile(const CacheSettings& settings, const std::function<Digest()>& key,
                              const std::function<SharedBytes()>& compile) {
    CachedProgram program;
    const auto attempt = [&](const auto& step) {
        try {
            step();
        } catch (const std::runtime_error& error) {
            program.warning = fmt::format("the compiled program is not cached: {}. ANE_CACHE_DIR "
                                          "chooses the cache's directory",
                                          error.what());
        }
        return program.warning.empty();
    };

    Digest wanted;
    fs::path path;
    std::unique_ptr<Turn> turn;
    std::optional<SharedBytes> stored;
    const bool usable = attempt([&] {
        const fs::path directory =
            fs::absolute(settings.directory.empty() ? users_directory() : settings.directory);
        wanted = key();
        path = directory / (wanted.text() + extension);
        if ((stored = read_entry(path)))
            return;
        make_directory(directory);
        turn = std::make_unique<Turn>(directory, wanted);
        stored = read_entry(path);
    });
    if (stored)
        return {std::move(*stored), true};

    program.file = compile();
    if (usable)
        attempt([&] {
            if (key() != wanted)
                throw InputError("a data file changed while the model was compiled");
            write_entry(path, program.file.bytes,
                        settings.most_bytes ? settings.most_bytes : default_most_bytes);
        });
    return program;
}

} // namespace ane::api
