// SPDX-License-Identifier: MIT
// Finding and opening engines.
#pragma once

#include "libane/runtime/weight_pool.hpp"
#include "libane/transport/transport.hpp"

#include <mutex>
#include <set>
#include <string_view>
#include <vector>

namespace ane::runtime {

struct DeviceDescription {
    std::string name;
    std::string problem; ///< Why it cannot be used or, once open, why "auto" took the mock.
    std::string notice;  ///< What its user should be told, such as that the driver is an old one.
};

/// A buffer has one handle however often it is imported, so only its last owner may close it.
struct BufferOwners {
    std::mutex mutex; ///< Held across importing and closing too.
    std::multiset<uint32_t> handles;
};

class Device {
public:
    /// Throws SystemError unless the engine is an H13. An old driver is given an adapter, so that
    /// transport() has our ioctls either way.
    Device(std::unique_ptr<transport::Transport> transport, DeviceDescription description,
           unsigned threads);

    transport::Transport& transport() const { return *transport_; }
    const DeviceDescription& description() const { return description_; }
    bool has_old_driver() const { return has_old_driver_; }
    BufferOwners& buffer_owners() { return buffer_owners_; }
    WeightPool& weight_pool() { return weight_pool_; }
    /// For host nodes; at least 1.
    unsigned threads() const { return threads_; }

    /// Makes an ioctl, and throws SystemError if it fails. `action` completes "cannot ...".
    void call(unsigned long request, void* argument, std::string_view action) const;
    /// The same, for a call in which the driver judges a program: its refusal is an InputError.
    void offer(unsigned long request, void* argument, std::string_view action) const;
    /// Throws as offer() does, given what the ioctl returned.
    void check_offer(unsigned long request, int error, std::string_view action) const;
    /// A negative errno in words, with the driver's diagnosis if it has one.
    std::string explain(int error) const;
    /// The ioctl's `request` lets the message name a limit that it met.
    [[noreturn]] void fail(std::string_view action, int error, unsigned long request = 0) const;

private:
    std::unique_ptr<transport::Transport> transport_;
    DeviceDescription description_;
    unsigned threads_;
    bool has_old_driver_ = false;
    BufferOwners buffer_owners_;
    WeightPool weight_pool_;
};

/// The machine's engines, usable or not, and then the mock. One without a device node is named
/// "engine".
std::vector<DeviceDescription> list_devices();

/// `name` is "auto", "mock", "mock:SWITCH=VALUE,..." or a path; if empty, $ANE_DEVICE.
/// 0 threads means one per processor.
std::shared_ptr<Device> open_device(std::string name, unsigned threads);

} // namespace ane::runtime
