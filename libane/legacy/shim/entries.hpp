// SPDX-License-Identifier: MIT
// The two files that the shim adds to /dev. Nothing here takes a lock or allocates, as every call
// of the program comes this way, from signal handlers too.
#pragma once

#include <sys/stat.h>

namespace ane::shim {

constexpr const char* directory_path = "/dev/accel";
constexpr const char* node_name = "accel0";
constexpr const char* node_path = "/dev/accel/accel0";

enum class Entry { None, Directory, Node };

// These two keep errno. An empty path names `directory` itself, if `flags` has AT_EMPTY_PATH.
Entry entry_at(int directory, const char* path, int flags = 0);
Entry entry_of(int descriptor);

/// A descriptor that stands for the entry, and has an inode of its own; -1, with errno, on failure.
/// The kernel duplicates and inherits it like any other, and entry_of() knows every copy.
int open_stand_in(Entry entry, bool close_on_exec);
/// The inode of a stand-in for the node, or 0 for any other descriptor.
ino_t node_inode(int descriptor);

struct stat status_of(Entry entry);

/// Whether the machine has a node of its own at that path.
bool real_node_exists();

} // namespace ane::shim
