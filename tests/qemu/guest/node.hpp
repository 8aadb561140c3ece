// SPDX-License-Identifier: MIT
// What only a test of the real module needs: raw descriptors, sysfs, and fences of other drivers.
#pragma once

#include "libane/transport/file_descriptor.hpp"
#include "tests/libane/uapi/client.hpp"

#include <functional>
#include <string>

namespace node {

using ane::transport::FileDescriptor;

constexpr const char* path = "/dev/accel/accel0";

/// A number that the host must pass in the environment.
uint64_t setting(const char* name);
/// The platform device's.
std::string device_name();
FileDescriptor open_file(const std::string& name);
std::string read_file(const std::string& name);
void write_file(const std::string& name, const std::string& text);
bool engine_is_running();
/// Polls, for as long as only a broken driver could take.
void wait_until(const std::function<bool()>& condition);

/// Waits for a sync_file, closes it, and returns its fence's error.
int fence_error(int sync_file);

/// A dma-buf of another driver's, and the memory file behind it.
struct Udmabuf {
    FileDescriptor memory;
    FileDescriptor buffer;
};
Udmabuf udmabuf(size_t bytes);
uint32_t import_buffer(uapi::Client& client, const FileDescriptor& buffer);

/// A fence of another driver's, which signals when it is opened or destroyed.
class Gate {
public:
    Gate();
    /// A sync object that holds the fence.
    uint32_t import_into(uapi::Client& client) const;
    void open() const;

private:
    FileDescriptor timeline_;
};

} // namespace node
