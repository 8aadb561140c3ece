// SPDX-License-Identifier: MIT
#include "compiler/onnx/external_data.hpp"

#include "compiler/onnx/document.hpp"
#include "compiler/support/file.hpp"
#include "compiler/support/file_descriptor.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <mutex>

namespace ane::importer {
namespace {

namespace fs = std::filesystem;
using Entries = std::map<std::string, std::string>;

uint64_t number_entry(const Entries& entries, const std::string& key, uint64_t otherwise) {
    const auto found = entries.find(key);
    if (found == entries.end())
        return otherwise;
    const std::string& text = found->second;
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size())
        throw InputError("its external data's {} '{}' is not a number of bytes", key, text);
    return number;
}

bool is_within(const fs::path& path, const fs::path& folder) {
    return !folder.empty() &&
           std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
               folder.end();
}

/// A decoder is imported at several lengths, whose equal parts would each count as resident. Gives
/// nothing if the file system cannot map files.
std::optional<SharedBytes> map_part(const FileDescriptor& file, const struct stat& status,
                                    uint64_t offset, size_t size) {
    using Part = std::tuple<dev_t, ino_t, uint64_t, size_t>;
    static std::mutex mutex;
    static std::map<Part, std::weak_ptr<const void>> mapped;
    const std::scoped_lock lock(mutex);
    if (std::has_single_bit(mapped.size()))
        std::erase_if(mapped, [](const auto& part) { return part.second.expired(); });

    const size_t lead = offset % ::sysconf(_SC_PAGESIZE);
    std::weak_ptr<const void>& known = mapped[{status.st_dev, status.st_ino, offset, size}];
    std::shared_ptr<const void> pages = known.lock();
    if (!pages) {
        void* address = ::mmap(nullptr, lead + size, PROT_READ, MAP_PRIVATE | MAP_POPULATE,
                               file.get(), static_cast<off_t>(offset - lead));
        if (address == MAP_FAILED)
            return std::nullopt;
        known = pages = {address, [=](void* first) { ::munmap(first, lead + size); }};
    }
    return SharedBytes{pages, {static_cast<const std::byte*>(pages.get()) + lead, size}};
}

bool read_part(const FileDescriptor& file, uint64_t offset, std::span<std::byte> out) {
    for (size_t at = 0; at < out.size();) {
        const ssize_t count =
            ::pread(file.get(), &out[at], out.size() - at, static_cast<off_t>(offset + at));
        if (count > 0)
            at += count;
        else if (count == 0 || errno != EINTR)
            return false;
    }
    return true;
}

} // namespace

/// Links are followed first, so that a model cannot read anything beyond its own folder. A model
/// that is itself a link, as in a download cache, also owns the folder that it really lies in.
fs::path locate_external(const std::string& location, const fs::path& model_file) {
    if (location.empty())
        throw InputError("its external data has no location");
    if (model_file.empty())
        throw InputError("its data is in '{}', but there is no folder to look in; load the model "
                         "from a file, or save it without external data",
                         location);
    std::error_code error;
    const fs::path root = fs::canonical(model_file.parent_path(), error);
    fs::path path = error ? fs::path() : fs::weakly_canonical(root / location, error);
    if (error)
        throw InputError("data file '{}' cannot be opened: {}", location, error.message());
    if (!is_within(path, root) && !is_within(path, fs::canonical(model_file, error).parent_path()))
        throw InputError("data file '{}' is outside the model's folder; put a copy of it, not a "
                         "link, beside the model",
                         location);
    if (!fs::is_regular_file(path, error))
        throw InputError("data file '{}' is missing; put it beside the model, in {}", location,
                         root.string());
    return path;
}

SharedBytes read_external(const Entries& entries, const fs::path& model_file, uint64_t size) {
    const std::string name = entries.contains("location") ? entries.at("location") : "";
    const fs::path path = locate_external(name, model_file);
    const uint64_t offset = number_entry(entries, "offset", 0);
    if (const uint64_t length = number_entry(entries, "length", size); length != size)
        throw InputError("it takes {} bytes, but its external data has {}", size, length);
    const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status = {};
    if (!file || ::fstat(file.get(), &status) != 0)
        throw InputError("data file '{}' cannot be opened: {}", name, std::strerror(errno));
    const auto available = static_cast<uint64_t>(status.st_size);
    const auto read = [&](uint64_t from, auto room) {
        if (!read_part(file, from, room))
            throw InputError("data file '{}' cannot be read", name);
        return share(std::move(room));
    };
    const SharedBytes start = read(0, std::vector<std::byte>(std::min<uint64_t>(available, 64)));
    if (is_lfs_pointer(as_text(start.bytes)))
        throw InputError("data file '{}' is a Git LFS pointer; run `git lfs pull`", name);
    if (offset > available || size > available - offset)
        throw InputError(
            "data file '{}' is truncated: it has {} bytes, and {} are needed at offset "
            "{}; download or export it again",
            name, available, size, offset);
    constexpr uint64_t least_mapped_bytes = 65536;
    if (size >= least_mapped_bytes)
        if (std::optional mapped = map_part(file, status, offset, size))
            return std::move(*mapped);
    return size < least_buffered_bytes ? read(offset, std::vector<std::byte>(size))
                                       : read(offset, ByteBuffer(size));
}

} // namespace ane::importer
