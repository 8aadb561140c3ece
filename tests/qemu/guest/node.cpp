// SPDX-License-Identifier: MIT
#include "tests/qemu/guest/node.hpp"

#include <linux/sync_file.h>
#include <linux/udmabuf.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include "tests/support/unit.hpp"

namespace node {
namespace {

/// The kernel exports no header for its debugging timelines.
struct SwSyncFence {
    uint32_t value;
    char name[32];
    int32_t file;
};
constexpr unsigned long sw_sync_create = _IOWR('W', 0, SwSyncFence);
constexpr unsigned long sw_sync_advance = _IOW('W', 1, uint32_t);

} // namespace

uint64_t setting(const char* name) {
    const char* value = std::getenv(name);
    if (!value)
        throw std::runtime_error(std::string(name) + " is not set");
    return std::stoull(value);
}

std::string device_name() {
    return std::filesystem::canonical("/sys/class/accel/accel0/device").filename();
}

FileDescriptor open_file(const std::string& name) {
    return {::open(name.c_str(), O_RDWR | O_CLOEXEC), name.c_str()};
}

std::string read_file(const std::string& name) {
    std::ostringstream text;
    text << std::ifstream(name).rdbuf();
    return text.str();
}

void write_file(const std::string& name, const std::string& text) {
    const FileDescriptor file(::open(name.c_str(), O_WRONLY), name.c_str());
    assert_int_equal(write(file.get(), text.data(), text.size()), text.size());
}

bool engine_is_running() {
    return read_file("/sys/kernel/debug/accel/" + device_name() + "/jobs").find("running") !=
           std::string::npos;
}

void wait_until(const std::function<bool()>& condition) {
    for (int attempt = 0; !condition(); ++attempt) {
        assert_in_range(attempt, 0, 100'000);
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

int fence_error(int sync_file) {
    const FileDescriptor file(sync_file, "sync_file");
    pollfd request = {sync_file, POLLIN};
    assert_int_equal(poll(&request, 1, -1), 1);
    sync_fence_info fence = {};
    sync_file_info info = {.num_fences = 1, .sync_fence_info = uapi::pointer_to(&fence)};
    assert_int_equal(ioctl(sync_file, SYNC_IOC_FILE_INFO, &info), 0);
    return std::min(info.status, 0);
}

Udmabuf udmabuf(size_t bytes) {
    FileDescriptor memory(memfd_create("udmabuf", MFD_ALLOW_SEALING), "memfd_create");
    assert_int_equal(ftruncate(memory.get(), static_cast<off_t>(bytes)), 0);
    assert_int_equal(fcntl(memory.get(), F_ADD_SEALS, F_SEAL_SHRINK), 0);
    udmabuf_create args = {.memfd = static_cast<uint32_t>(memory.get()), .size = bytes};
    FileDescriptor buffer(ioctl(open_file("/dev/udmabuf").get(), UDMABUF_CREATE, &args), "udmabuf");
    return {std::move(memory), std::move(buffer)};
}

uint32_t import_buffer(uapi::Client& client, const FileDescriptor& buffer) {
    drm_prime_handle args = {.fd = buffer.get()};
    assert_int_equal(client.call(DRM_IOCTL_PRIME_FD_TO_HANDLE, args), 0);
    return args.handle;
}

Gate::Gate() : timeline_(open_file("/sys/kernel/debug/sync/sw_sync")) {}

uint32_t Gate::import_into(uapi::Client& client) const {
    SwSyncFence fence = {.value = 1};
    assert_int_equal(ioctl(timeline_.get(), sw_sync_create, &fence), 0);
    const FileDescriptor file(fence.file, "sw_sync");
    drm_syncobj_handle args = {client.sync_object(),
                               DRM_SYNCOBJ_FD_TO_HANDLE_FLAGS_IMPORT_SYNC_FILE, fence.file};
    assert_int_equal(client.call(DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE, args), 0);
    return args.handle;
}

void Gate::open() const {
    const uint32_t step = 1;
    assert_int_equal(ioctl(timeline_.get(), sw_sync_advance, &step), 0);
}

} // namespace node
