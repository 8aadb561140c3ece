// SPDX-License-Identifier: MIT
#include "libane/legacy/shim/open_devices.hpp"

#include "libane/legacy/shim/entries.hpp"

#include <dirent.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdlib>
#include <map>
#include <set>
#include <system_error>

namespace ane::shim {
namespace {

using Devices = std::map<ino_t, std::shared_ptr<Device>>;

constinit std::mutex table_lock;
/// Never destroyed: a program may use a device until the very end of its exit.
constinit Devices* table = nullptr;
/// The process whose descriptors the table follows. The child of a vfork shares only the memory.
constinit std::atomic<pid_t> owner = 0;

void create_table() {
    table = new Devices;
    owner = ::getpid();
    ::pthread_atfork([] { table_lock.lock(); }, [] { table_lock.unlock(); },
                     [] {
                         owner = ::getpid();
                         for (const auto& [inode, device] : *table)
                             device->note_fork();
                         table_lock.unlock();
                     });
}

std::string setting(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

void announce() {
    static constinit std::atomic_flag announced;
    if (announced.test_and_set())
        return;
    const std::string quiet = setting("ANE_SHIM_QUIET");
    if (real_node_exists())
        say(node_path, " is the mock device, which hides this machine's own device; take "
                       "libane-shim.so out of LD_PRELOAD to use that");
    else if (quiet.empty() || quiet == "0")
        say(node_path, " is the mock device, not a real engine");
}

/// Asking the kernel finds every copy, however it was made, and misses no way of closing one.
/// Without /proc, mocks last until the process ends.
Devices take_closed_devices() {
    Devices closed;
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir("/proc/self/fd"), ::closedir);
    if (!listing)
        return closed;
    std::set<ino_t> in_use;
    while (const dirent* entry = ::readdir(listing.get()))
        if (entry->d_name[0] != '.')
            in_use.insert(node_inode(std::atoi(entry->d_name)));
    for (auto next = table->begin(); next != table->end();) {
        const auto device = next++;
        if (!in_use.contains(device->first) && !device->second->is_inherited())
            closed.insert(table->extract(device));
    }
    return closed;
}

int add_device(bool close_on_exec) {
    static constinit std::once_flag created;
    std::call_once(created, create_table);
    auto device = std::make_shared<Device>(setting("ANE_SHIM_SWITCHES"));
    announce();

    Devices closed; // They are destroyed after the lock is released.
    const std::lock_guard lock(table_lock);
    if (!table->empty())
        closed = take_closed_devices();
    const int descriptor = open_stand_in(Entry::Node, close_on_exec);
    if (descriptor < 0)
        throw std::system_error(errno, std::generic_category(), "memfd_create");
    (*table)[node_inode(descriptor)] = std::move(device);
    return descriptor;
}

} // namespace

int open_device(bool close_on_exec) noexcept {
    int error = ENOMEM;
    try {
        return add_device(close_on_exec);
    } catch (const std::invalid_argument& refusal) {
        say("ANE_SHIM_SWITCHES: ", refusal.what());
        error = EINVAL;
    } catch (const std::system_error& failure) {
        say("cannot start the mock: ", failure.what());
        error = failure.code().value();
    } catch (const std::exception& failure) {
        say("cannot start the mock: ", failure.what());
    }
    errno = error;
    return -1;
}

std::shared_ptr<Device> find_device(ino_t inode) {
    if (owner != 0) {
        const std::lock_guard lock(table_lock);
        if (const auto found = table->find(inode); found != table->end())
            return found->second;
    }
    say("this descriptor's mock is in the program that opened it; open the device again");
    return nullptr;
}

bool has_open_devices() {
    return owner != 0 && owner == ::getpid();
}

int close_device(int descriptor, int (*close)(int)) noexcept {
    Devices closed;
    // Otherwise a copy could move from the unread part of the listing to the part already read.
    const std::lock_guard lock(table_lock);
    const int result = close(descriptor);
    try {
        closed = take_closed_devices();
    } catch (const std::bad_alloc&) {
        // The next opening or closing finds them.
    }
    return result;
}

} // namespace ane::shim
