// SPDX-License-Identifier: MIT
// The seam between the runtime and a device: the system calls of an open accel node.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ane::transport {

/// A task that made an infinity from finite values.
struct Overflow {
    uint32_t task = 0;           ///< Its index in the job.
    bool in_accumulator = false; ///< Otherwise a value passed the range of fp16.
};

/// One open file. Destroying it closes the file. Every call is safe from any thread.
class Transport {
public:
    virtual ~Transport() = default;

    /// Takes the real uAPI structures. Returns 0 or a negative errno.
    virtual int ioctl(unsigned long request, void* argument) = 0;
    /// Returns null, with errno set, on failure.
    virtual void* mmap(size_t bytes, uint64_t offset) = 0;
    virtual void munmap(void* address, size_t bytes) = 0;
    /// What the kernel's log would say of the latest refused or failed job; empty if unknown.
    virtual std::string diagnosis() const = 0;
    /// The mock's answer to the module's `state` in debugfs. Empty for a node.
    virtual std::string state() const { return {}; }
    /// Those of an ended job, in order. Only a mock can tell.
    virtual std::vector<Overflow> overflows(uint32_t /*context*/, uint64_t /*job*/) const {
        return {};
    }
};

/// Opens a device node through libdrm. Throws std::system_error; ENODEV if it is another driver's.
std::unique_ptr<Transport> open_node(const std::string& path);

/// Opens a mock engine of its own. 0 threads means one for each processor. `switches` are as
/// mock::parse_switches() takes them, and throw as it does. One more, `driver`, makes the mock
/// answer as one of the earlier drivers would.
std::unique_ptr<Transport> open_mock(unsigned threads, std::string_view switches = {});

/// Answers our ioctls over the three of an earlier driver of the M1's engine, which `driver` must
/// be.
std::unique_ptr<Transport> adapt_old_driver(std::unique_ptr<Transport> driver);

} // namespace ane::transport
