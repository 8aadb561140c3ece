// SPDX-License-Identifier: MIT
// The C functions for devices and their buffers.
#include "libane/api/handles.hpp"

using namespace ane;
using namespace ane::api;

namespace {

constexpr size_t max_threads = 1024;

void describe(const runtime::DeviceDescription& device, ane_device_description* description) {
    write_sized(description, {.name = device.name.c_str(),
                              .problem = text_or_null(device.problem),
                              .notice = text_or_null(device.notice)});
}

} // namespace

ane_error* ane_device_open(const char* name, const ane_device_options* options,
                           ane_device** device) {
    return create(device, [&] {
        const size_t threads = read_sized(options).threads;
        if (threads > max_threads)
            throw InputError("{} threads are too many; the limit is {}", threads, max_threads);
        return runtime::open_device(name ? name : "", static_cast<unsigned>(threads));
    });
}

ane_error* ane_device_describe(const ane_device* device, ane_device_description* description) {
    return guard([&] { describe(object(device)->description(), description); });
}

void ane_device_release(ane_device* device) {
    release(device);
}

ane_error* ane_device_list_create(ane_device_list** list) {
    return create(list, runtime::list_devices);
}

size_t ane_device_list_count(const ane_device_list* list) {
    return list ? object(list).size() : 0;
}

ane_error* ane_device_list_describe(const ane_device_list* list, size_t index,
                                    ane_device_description* description) {
    return guard([&] { describe(runtime::pick(object(list), index, "device"), description); });
}

void ane_device_list_release(ane_device_list* list) {
    release(list);
}

ane_error* ane_buffer_create(ane_device* device, size_t bytes, const ane_buffer_options* options,
                             ane_buffer** buffer) {
    return create(buffer, [&] {
        read_sized(options);
        return std::make_shared<runtime::Buffer>(object(device), bytes);
    });
}

ane_error* ane_buffer_import(ane_device* device, int fd, const ane_buffer_options* options,
                             ane_buffer** buffer) {
    return create(buffer, [&] {
        read_sized(options);
        return std::make_shared<runtime::Buffer>(object(device), runtime::DmaBuf{fd});
    });
}

ane_error* ane_buffer_export(ane_buffer* buffer, const ane_buffer_options* options, int* fd) {
    return guard([&] {
        *required(fd, "fd") = -1;
        read_sized(options);
        *fd = object(buffer)->export_dma_buf();
    });
}

void* ane_buffer_data(const ane_buffer* buffer) {
    return buffer ? object(buffer)->data() : nullptr;
}

size_t ane_buffer_size(const ane_buffer* buffer) {
    return buffer ? object(buffer)->size() : 0;
}

void ane_buffer_release(ane_buffer* buffer) {
    release(buffer);
}
