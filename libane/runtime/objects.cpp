// SPDX-License-Identifier: MIT
#include "libane/runtime/objects.hpp"

#include "compiler/support/error.hpp"
#include "kernel/uapi/drm/ane_accel.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

namespace ane::runtime {
namespace {

/// Updates `bytes` to what the driver gave.
DriverObject create_memory(const std::shared_ptr<Device>& device, size_t& bytes) {
    drm_ane_bo_create create = {.size = std::max<size_t>(bytes, 1)};
    device->call(DRM_IOCTL_ANE_BO_CREATE, &create, fmt::format("allocate {} bytes", bytes));
    bytes = create.size;
    const std::lock_guard lock(device->buffer_owners().mutex);
    device->buffer_owners().handles.insert(create.handle);
    return {device, create.handle, DRM_IOCTL_GEM_CLOSE};
}

void check_sharing(const Device& device, unsigned long request, int error,
                   std::string_view action) {
    if (error == -EOPNOTSUPP)
        throw SystemError("{}: cannot {}: {}", device.description().name, action,
                          device.explain(error));
    if (error != 0)
        device.fail(action, error, request);
}

/// Sets `bytes` to its size.
DriverObject import_memory(const std::shared_ptr<Device>& device, int descriptor, size_t& bytes) {
    struct stat status = {};
    if (::fstat(descriptor, &status) != 0)
        throw InputError("cannot import descriptor {}: it is not open", descriptor);
    bytes = status.st_size;
    drm_prime_handle prime = {.fd = descriptor};
    const std::lock_guard lock(device->buffer_owners().mutex);
    const int error = device->transport().ioctl(DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime);
    if (error == -EINVAL)
        throw InputError("cannot import descriptor {}: it must be a dma-buf of whole {}-byte "
                         "pages or, for the mock, such a memfd sealed against shrinking",
                         descriptor, ANE_PAGE_BYTES);
    check_sharing(*device, DRM_IOCTL_PRIME_FD_TO_HANDLE, error, "import a dma-buf");
    device->buffer_owners().handles.insert(prime.handle);
    return {device, prime.handle, DRM_IOCTL_GEM_CLOSE};
}

} // namespace

DriverObject::~DriverObject() {
    if (!device_)
        return;
    std::unique_lock lock(device_->buffer_owners().mutex, std::defer_lock);
    if (destroy_ == DRM_IOCTL_GEM_CLOSE) {
        lock.lock();
        auto& handles = device_->buffer_owners().handles;
        handles.extract(handle_);
        if (handles.contains(handle_))
            return;
    }
    // Every destroying ioctl takes a handle and a word of padding.
    drm_gem_close argument = {.handle = handle_};
    static_assert(sizeof argument == sizeof(drm_syncobj_destroy) &&
                  sizeof argument == sizeof(drm_ane_context_destroy) &&
                  sizeof argument == sizeof(drm_ane_program_destroy));
    device_->transport().ioctl(destroy_, &argument);
}

DriverObject create_context(const std::shared_ptr<Device>& device, int64_t priority) {
    if (priority < DRM_ANE_PRIORITY_LOWEST || priority > DRM_ANE_PRIORITY_HIGHEST)
        throw InputError("priority {} is not between {} and {}", priority, DRM_ANE_PRIORITY_LOWEST,
                         DRM_ANE_PRIORITY_HIGHEST);
    drm_ane_context_create create = {.priority = static_cast<int32_t>(priority)};
    device->call(DRM_IOCTL_ANE_CONTEXT_CREATE, &create,
                 fmt::format("create a context of priority {}", priority));
    return {device, create.handle, DRM_IOCTL_ANE_CONTEXT_DESTROY};
}

DriverObject create_sync_object(const std::shared_ptr<Device>& device) {
    drm_syncobj_create create = {};
    device->call(DRM_IOCTL_SYNCOBJ_CREATE, &create, "create a sync object");
    return {device, create.handle, DRM_IOCTL_SYNCOBJ_DESTROY};
}

DriverObject create_program(const std::shared_ptr<Device>& device, const target::TaskStream& tasks,
                            Bars weights) {
    drm_ane_program_create create = {
        .descriptors = reinterpret_cast<uintptr_t>(tasks.bytes.data()),
        .size = static_cast<uint32_t>(tasks.bytes.size()),
        .first_task_size = tasks.first_task_bytes,
        .task_count = tasks.task_count,
    };
    device->offer(DRM_IOCTL_ANE_PROGRAM_CREATE, &create, "load the program's tasks");
    DriverObject program(device, create.handle, DRM_IOCTL_ANE_PROGRAM_DESTROY);
    if ((Bars(create.written_bars) & weights).any())
        throw InputError("a task writes to the weights, which all instances share; compile the "
                         "model again");
    return program;
}

Buffer::Buffer(const std::shared_ptr<Device>& device, size_t bytes)
    : size_(bytes), object_(create_memory(device, size_)) {
    map();
}

Buffer::Buffer(const std::shared_ptr<Device>& device, DmaBuf dma_buf)
    : object_(import_memory(device, dma_buf.descriptor, size_)) {
    map();
}

int Buffer::export_dma_buf() const {
    const Device& device = *object_.device();
    drm_prime_handle prime = {.handle = object_.handle(), .flags = DRM_CLOEXEC | DRM_RDWR};
    check_sharing(device, DRM_IOCTL_PRIME_HANDLE_TO_FD,
                  device.transport().ioctl(DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime),
                  "export a dma-buf");
    return prime.fd;
}

void Buffer::map() {
    const std::shared_ptr<Device>& device = object_.device();
    drm_ane_bo_mmap_offset where = {.handle = object_.handle()};
    device->call(DRM_IOCTL_ANE_BO_MMAP_OFFSET, &where, "map a buffer");
    data_ = static_cast<std::byte*>(device->transport().mmap(size_, where.offset));
    if (!data_)
        device->fail("map a buffer", -errno);
}

Buffer::~Buffer() {
    object_.device()->transport().munmap(data_, size_);
}

} // namespace ane::runtime
