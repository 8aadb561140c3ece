// SPDX-License-Identifier: MIT
// Listing the node's directory.
#include "libane/legacy/shim/entries.hpp"
#include "libane/legacy/shim/interpose.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <string_view>
#include <utility>

using namespace ane::shim;

namespace {

using Filter = int (*)(const dirent*);
using Order = int (*)(const dirent**, const dirent**);

constinit Next<DIR*(const char*)> next_opendir("opendir");
constinit Next<DIR*(int)> next_fdopendir("fdopendir");
constinit Next<dirent*(DIR*)> next_readdir("readdir");
constinit Next<void(DIR*)> next_rewinddir("rewinddir");
constinit Next<int(DIR*)> next_dirfd("dirfd"), next_closedir("closedir");
constinit Next<int(const char*, dirent***, Filter, Order)> next_scandir("scandir");
constinit Next<int(const char*, int, int (*)(const char*, int), glob_t*)> next_glob("glob");

/// The node, and then whatever the machine's own directory has.
struct Listing {
    std::atomic<DIR*> stream = nullptr; ///< Real, so that the calls not replaced here do no harm.
    int descriptor = -1;                ///< The directory's stand-in.
    bool is_real = false;               ///< Otherwise the stream is of some other directory.
    bool gave_node = false;
    dirent node = {};
};

/// Fixed, so that reading any other directory takes no lock.
constinit std::array<Listing, 64> listings;

Listing* listing_of(const DIR* stream) {
    const auto found = std::ranges::find_if(
        listings, [&](const Listing& listing) { return stream && listing.stream == stream; });
    return found == listings.end() ? nullptr : &*found;
}

dirent node_entry() {
    dirent entry = {
        .d_ino = status_of(Entry::Node).st_ino, .d_reclen = sizeof entry, .d_type = DT_CHR};
    std::string_view(node_name).copy(entry.d_name, sizeof entry.d_name);
    return entry;
}

/// Owns `descriptor` if it succeeds.
DIR* open_listing(int descriptor) {
    DIR* const real = next_opendir(directory_path);
    DIR* const stream = real ? real : next_opendir("/");
    if (!stream)
        return nullptr;
    for (Listing& listing : listings) {
        if (DIR* vacant = nullptr; !listing.stream.compare_exchange_strong(vacant, stream))
            continue;
        listing.descriptor = descriptor;
        listing.is_real = real != nullptr;
        listing.gave_node = false;
        listing.node = node_entry();
        return stream;
    }
    next_closedir(stream);
    errno = EMFILE;
    return nullptr;
}

} // namespace

INTERPOSE("opendir", DIR*, shim_opendir, (const char* path)) {
    if (entry_at(AT_FDCWD, path) != Entry::Directory)
        return next_opendir(path);
    const int descriptor = open_stand_in(Entry::Directory, true);
    DIR* stream = descriptor < 0 ? nullptr : open_listing(descriptor);
    if (descriptor >= 0 && !stream)
        ::close(descriptor);
    return stream;
}

INTERPOSE("fdopendir", DIR*, shim_fdopendir, (int descriptor)) {
    return entry_of(descriptor) == Entry::Directory ? open_listing(descriptor)
                                                    : next_fdopendir(descriptor);
}

INTERPOSE("readdir", dirent*, shim_readdir, (DIR * stream)) {
    Listing* listing = listing_of(stream);
    if (listing && !std::exchange(listing->gave_node, true))
        return &listing->node;
    return !listing || listing->is_real ? next_readdir(stream) : nullptr;
}

INTERPOSE("rewinddir", void, shim_rewinddir, (DIR * stream)) {
    if (Listing* listing = listing_of(stream))
        listing->gave_node = false;
    next_rewinddir(stream);
}

INTERPOSE("dirfd", int, shim_dirfd, (DIR * stream)) {
    const Listing* listing = listing_of(stream);
    return listing ? listing->descriptor : next_dirfd(stream);
}

INTERPOSE("closedir", int, shim_closedir, (DIR * stream)) {
    if (Listing* listing = listing_of(stream)) {
        ::close(listing->descriptor);
        listing->stream = nullptr;
    }
    return next_closedir(stream);
}

// The C library's own calls cannot be replaced, so these two need help.

INTERPOSE("scandir", int, shim_scandir,
          (const char* path, dirent*** found, Filter filter, Order order)) {
    if (entry_at(AT_FDCWD, path) != Entry::Directory)
        return next_scandir(path, found, filter, order);
    dirent** entries = nullptr;
    int count = std::max(next_scandir(directory_path, &entries, filter, order), 0);
    const dirent node = node_entry();
    if (!filter || filter(&node)) {
        auto* copy = static_cast<dirent*>(std::malloc(sizeof node));
        void* grown = copy ? std::realloc(entries, (count + 1) * sizeof(void*)) : nullptr;
        if (!grown) {
            std::for_each_n(entries, count, std::free);
            std::free(entries);
            std::free(copy);
            return -1;
        }
        entries = static_cast<dirent**>(grown);
        entries[count++] = &(*copy = node);
    }
    if (order)
        std::sort(entries, entries + count,
                  [&](const dirent* a, const dirent* b) { return order(&a, &b) < 0; });
    *found = entries;
    return count;
}

INTERPOSE("glob", int, shim_glob,
          (const char* pattern, int flags, int (*on_error)(const char*, int), glob_t* found)) {
    if (pattern && found && std::string_view(pattern).starts_with(directory_path) &&
        (flags & GLOB_ALTDIRFUNC) == 0) {
        flags |= GLOB_ALTDIRFUNC;
        found->gl_opendir = [](const char* path) -> void* { return shim_opendir(path); };
        found->gl_readdir = [](void* stream) { return shim_readdir(static_cast<DIR*>(stream)); };
        found->gl_closedir = [](void* stream) { shim_closedir(static_cast<DIR*>(stream)); };
        found->gl_stat = ::stat;
        found->gl_lstat = ::lstat;
    }
    return next_glob(pattern, flags, on_error, found);
}

INTERPOSE_ALIAS("readdir64", "readdir", shim_readdir);
INTERPOSE_ALIAS("scandir64", "scandir", shim_scandir);
INTERPOSE_ALIAS("glob64", "glob", shim_glob);
