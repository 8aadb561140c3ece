// SPDX-License-Identifier: MIT
// Owners of the driver's objects. Each keeps its device open.
#pragma once

#include "compiler/target/task_stream.hpp"
#include "libane/runtime/device.hpp"

#include <bitset>
#include <utility>

namespace ane::runtime {

/// A handle, and the ioctl that gives it back.
class DriverObject {
public:
    DriverObject(std::shared_ptr<Device> device, uint32_t handle, unsigned long destroy)
        : device_(std::move(device)), handle_(handle), destroy_(destroy) {}
    DriverObject(DriverObject&&) noexcept = default;
    DriverObject& operator=(DriverObject&&) = delete;
    ~DriverObject();

    const std::shared_ptr<Device>& device() const { return device_; }
    uint32_t handle() const { return handle_; }

private:
    std::shared_ptr<Device> device_;
    uint32_t handle_;
    unsigned long destroy_;
};

using Bars = std::bitset<ANE_BAR_COUNT>;

DriverObject create_context(const std::shared_ptr<Device>& device, int64_t priority);
DriverObject create_sync_object(const std::shared_ptr<Device>& device);
/// Throws InputError if the driver's validator refuses the tasks, or they write to the weights.
DriverObject create_program(const std::shared_ptr<Device>& device, const target::TaskStream& tasks,
                            Bars weights = Bars().set(ANE_BAR_CONSTANTS));

struct DmaBuf {
    int descriptor = -1; ///< It stays its owner's.
};

/// Device memory, mapped.
class Buffer {
public:
    /// It starts as zeros.
    Buffer(const std::shared_ptr<Device>& device, size_t bytes);
    /// Shares the memory of a dma-buf.
    Buffer(const std::shared_ptr<Device>& device, DmaBuf dma_buf);
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;
    ~Buffer();

    const DriverObject& object() const { return object_; }
    std::byte* data() const { return data_; }
    /// Rounded up to whole pages.
    size_t size() const { return size_; }
    /// The caller closes the descriptor.
    int export_dma_buf() const;

private:
    void map();

    size_t size_ = 0;
    DriverObject object_;
    std::byte* data_ = nullptr;
};

} // namespace ane::runtime
