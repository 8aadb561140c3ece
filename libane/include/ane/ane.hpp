// SPDX-License-Identifier: MIT
// libane for C++17 and later: owning handles and exceptions over ane.h, which has the details.
#pragma once

#include <ane/ane.h>

#include <chrono>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace ane {

class Error : public std::runtime_error {
public:
    Error(ane_error_kind kind, const std::string& message)
        : std::runtime_error(message), kind_(kind) {}
    ane_error_kind kind() const noexcept { return kind_; }

private:
    ane_error_kind kind_;
};

namespace detail {

/// Owns a C handle.
template <typename Object, void (*Release)(Object*)>
class Handle {
public:
    explicit Handle(Object* adopted = nullptr) noexcept : object_(adopted) {}
    Handle(Handle&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
    Handle& operator=(Handle&& other) noexcept {
        Release(std::exchange(object_, std::exchange(other.object_, nullptr)));
        return *this;
    }
    ~Handle() { Release(object_); }

    Object* get() const noexcept { return object_; }
    /// For a call that creates the object.
    Object** out() noexcept { return &object_; }

private:
    Object* object_;
};

inline void check(ane_error* error) {
    const Handle<ane_error, ane_error_release> owned(error);
    if (error)
        throw Error(ane_error_get_kind(error), ane_error_get_message(error));
}

/// Calls a function whose last argument is a structure to fill.
template <typename Info, typename Function, typename... Arguments>
Info query(Function function, Arguments... arguments) {
    Info info = ANE_SIZED(Info);
    check(function(arguments..., &info));
    return info;
}

template <typename Info, typename Function, typename... Arguments>
std::vector<Info> query_each(size_t count, Function function, Arguments... arguments) {
    std::vector<Info> all(count);
    for (size_t i = 0; i < count; ++i)
        all[i] = query<Info>(function, arguments..., i);
    return all;
}

} // namespace detail

/// The ane_type of a C++ arithmetic type.
template <typename T>
constexpr ane_type type_of() {
    static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "not an element type");
    constexpr bool is_signed = std::is_signed_v<T>;
    if (std::is_same_v<std::remove_cv_t<T>, bool>)
        return ANE_TYPE_BOOL;
    if (std::is_floating_point_v<T>)
        return sizeof(T) == 2   ? ANE_TYPE_FLOAT16
               : sizeof(T) == 4 ? ANE_TYPE_FLOAT32
                                : ANE_TYPE_FLOAT64;
    switch (sizeof(T)) {
    case 1:
        return is_signed ? ANE_TYPE_INT8 : ANE_TYPE_UINT8;
    case 2:
        return is_signed ? ANE_TYPE_INT16 : ANE_TYPE_UINT16;
    case 4:
        return is_signed ? ANE_TYPE_INT32 : ANE_TYPE_UINT32;
    default:
        return is_signed ? ANE_TYPE_INT64 : ANE_TYPE_UINT64;
    }
}

using Shape = std::vector<int64_t>;

inline Shape shape_of(const ane_tensor_info& tensor) {
    return {tensor.shape, tensor.shape + tensor.rank};
}

/// A dense row-major array that owns its elements.
struct Array {
    ane_type type = ANE_TYPE_FLOAT32;
    Shape shape;
    std::vector<std::byte> bytes;

    static Array zeros(ane_type type, const Shape& shape) {
        size_t bytes = ane_type_size(type);
        for (const int64_t size : shape)
            if (size < 0 || __builtin_mul_overflow(bytes, size, &bytes))
                throw Error(ANE_ERROR_INPUT, "an array's shape is out of range");
        return {type, shape, std::vector<std::byte>(bytes)};
    }

    /// Converts `elements` to `type`.
    template <typename T>
    static Array of(ane_type type, const Shape& shape, const std::vector<T>& elements) {
        Array array = zeros(type, shape);
        if (array.count() != elements.size())
            throw Error(ANE_ERROR_INPUT, "an array's elements do not match its shape");
        detail::check(
            ane_convert(type_of<T>(), elements.data(), type, array.bytes.data(), elements.size()));
        return array;
    }

    size_t count() const { return bytes.empty() ? 0 : bytes.size() / ane_type_size(type); }

    template <typename T>
    std::vector<T> as() const {
        std::vector<T> elements(count());
        detail::check(ane_convert(type, bytes.data(), type_of<T>(), elements.data(), count()));
        return elements;
    }
};

struct DeviceDescription {
    std::string name;
    std::string problem; ///< Empty if there is none.
    std::string notice;  ///< Likewise.

    explicit DeviceDescription(const ane_device_description& description)
        : name(description.name), problem(description.problem ? description.problem : ""),
          notice(description.notice ? description.notice : "") {}
};

class Device : public detail::Handle<ane_device, ane_device_release> {
public:
    /// An empty name stands for $ANE_DEVICE, or for "auto".
    explicit Device(const std::string& name = {}, size_t threads = 0) {
        auto options = ANE_SIZED(ane_device_options);
        options.threads = threads;
        detail::check(ane_device_open(name.empty() ? nullptr : name.c_str(), &options, out()));
    }

    DeviceDescription describe() const {
        return DeviceDescription(detail::query<ane_device_description>(ane_device_describe, get()));
    }

    static std::vector<DeviceDescription> list() {
        detail::Handle<ane_device_list, ane_device_list_release> list;
        detail::check(ane_device_list_create(list.out()));
        const auto all = detail::query_each<ane_device_description>(
            ane_device_list_count(list.get()), ane_device_list_describe, list.get());
        return {all.begin(), all.end()};
    }
};

class Buffer : public detail::Handle<ane_buffer, ane_buffer_release> {
public:
    Buffer() = default;
    Buffer(const Device& device, size_t bytes) {
        detail::check(ane_buffer_create(device.get(), bytes, nullptr, out()));
    }

    /// The descriptor stays the caller's.
    static Buffer import_dma_buf(const Device& device, int fd) {
        Buffer buffer;
        detail::check(ane_buffer_import(device.get(), fd, nullptr, buffer.out()));
        return buffer;
    }
    /// The caller closes the descriptor.
    int export_dma_buf() const {
        int fd = -1;
        detail::check(ane_buffer_export(get(), nullptr, &fd));
        return fd;
    }

    std::byte* data() const { return static_cast<std::byte*>(ane_buffer_data(get())); }
    size_t size() const { return ane_buffer_size(get()); }
};

class Fence : public detail::Handle<ane_fence, ane_fence_release> {
public:
    /// Throws the run's error, as wait_for() does.
    void wait() const { detail::check(ane_fence_wait(get(), ANE_FOREVER, nullptr)); }

    /// Whether the run has ended.
    bool wait_for(std::chrono::nanoseconds timeout) const {
        bool ended = false;
        detail::check(ane_fence_wait(get(), timeout.count() < 0 ? 0 : timeout.count(), &ended));
        return ended;
    }

    int fd() const {
        int fd = -1;
        detail::check(ane_fence_get_fd(get(), &fd));
        return fd;
    }
};

/// The pointers in its descriptions last as long as it does.
class Program : public detail::Handle<ane_program, ane_program_release> {
public:
    explicit Program(ane_program* adopted) noexcept : Handle(adopted) {}
    Program(const Device& device, const std::string& path) {
        detail::check(ane_program_load(device.get(), path.c_str(), nullptr, out()));
    }
    Program(const Device& device, const void* data, size_t bytes) {
        detail::check(ane_program_load_memory(device.get(), data, bytes, nullptr, out()));
    }
    Program(const Device& device, const void* data, size_t bytes,
            const ane_program_options& options) {
        detail::check(ane_program_load_memory(device.get(), data, bytes, &options, out()));
    }
    /// A program that can only be described.
    Program(const void* data, size_t bytes) {
        detail::check(ane_program_load_memory(nullptr, data, bytes, nullptr, out()));
    }

    ane_program_info describe() const {
        return detail::query<ane_program_info>(ane_program_describe, get());
    }
    std::vector<std::string> warnings() const {
        const ane_program_info info = describe();
        return {info.warnings, info.warnings + info.warning_count};
    }
    ane_entry_info describe_entry(size_t entry = 0) const {
        return detail::query<ane_entry_info>(ane_program_describe_entry, get(), entry);
    }
    std::vector<ane_tensor_info> inputs(size_t entry = 0) const {
        return detail::query_each<ane_tensor_info>(describe_entry(entry).input_count,
                                                   ane_program_describe_input, get(), entry);
    }
    std::vector<ane_tensor_info> outputs(size_t entry = 0) const {
        return detail::query_each<ane_tensor_info>(describe_entry(entry).output_count,
                                                   ane_program_describe_output, get(), entry);
    }
    /// One for each output.
    std::vector<ane_origin_info> origins(size_t entry = 0) const {
        return detail::query_each<ane_origin_info>(describe_entry(entry).output_count,
                                                   ane_program_describe_origin, get(), entry);
    }
    std::vector<ane_host_node_info> host_nodes(size_t entry = 0) const {
        return detail::query_each<ane_host_node_info>(describe_entry(entry).host_node_count,
                                                      ane_program_describe_host_node, get(), entry);
    }
    std::vector<ane_task_info> tasks(size_t entry = 0) const {
        return detail::query_each<ane_task_info>(describe_entry(entry).task_count,
                                                 ane_program_describe_task, get(), entry);
    }
    ane_tensor_layout locate_input(size_t index, size_t entry = 0) const {
        return detail::query<ane_tensor_layout>(ane_program_locate_input, get(), entry, index);
    }
    ane_tensor_layout locate_output(size_t index, size_t entry = 0) const {
        return detail::query<ane_tensor_layout>(ane_program_locate_output, get(), entry, index);
    }
};

class Instance : public detail::Handle<ane_instance, ane_instance_release> {
public:
    explicit Instance(const Program& program, size_t entry = 0, int priority = 0) {
        auto options = ANE_SIZED(ane_instance_options);
        options.entry = entry;
        options.priority = priority;
        detail::check(ane_instance_create(program.get(), &options, out()));
    }

    void set_input(size_t index, ane_type type, const void* data, size_t bytes) {
        detail::check(ane_instance_set_input(get(), index, type, data, bytes));
    }
    void set_input(size_t index, const Array& array) {
        set_input(index, array.type, array.bytes.data(), array.bytes.size());
    }
    /// From a contiguous container of numbers.
    template <typename Container>
    void set_input(size_t index, const Container& elements) {
        using Element = std::remove_pointer_t<decltype(std::data(elements))>;
        set_input(index, type_of<Element>(), std::data(elements),
                  std::size(elements) * sizeof(Element));
    }

    void get_output(size_t index, ane_type type, void* data, size_t bytes) {
        detail::check(ane_instance_get_output(get(), index, type, data, bytes));
    }
    /// Into an array or container that already has the output's size.
    void get_output(size_t index, Array& array) {
        get_output(index, array.type, array.bytes.data(), array.bytes.size());
    }
    template <typename Container>
    void get_output(size_t index, Container& elements) {
        using Element = std::remove_pointer_t<decltype(std::data(elements))>;
        get_output(index, type_of<Element>(), std::data(elements),
                   std::size(elements) * sizeof(Element));
    }

    /// A new array in the type and the present shape of the output that `tensor` describes.
    Array output(size_t index, const ane_tensor_info& tensor) {
        Shape shape = shape_of(tensor);
        if (tensor.flags & ANE_TENSOR_VARIES)
            detail::check(
                ane_instance_get_output_length(get(), index, &shape.at(tensor.varying_axis)));
        Array array = Array::zeros(tensor.type, shape);
        get_output(index, array);
        return array;
    }

    void reset_state() { detail::check(ane_instance_reset_state(get())); }
    int64_t state_length() {
        int64_t length = 0;
        detail::check(ane_instance_get_state_length(get(), &length));
        return length;
    }
    void rewind_state(int64_t length) { detail::check(ane_instance_rewind_state(get(), length)); }

    Fence submit() {
        Fence fence;
        detail::check(ane_instance_submit(get(), nullptr, fence.out()));
        return fence;
    }
    void run() { detail::check(ane_instance_run(get(), nullptr)); }
    ane_run_info describe_run() {
        return detail::query<ane_run_info>(ane_instance_describe_run, get());
    }
    std::vector<ane_overflow_info> overflows() {
        return detail::query_each<ane_overflow_info>(describe_run().overflow_count,
                                                     ane_instance_describe_overflow, get());
    }

    ane_instance_counters counters() const {
        return detail::query<ane_instance_counters>(ane_instance_get_counters, get());
    }

    /// The buffer behind a slot, and the slot's offset in it.
    std::pair<Buffer, uint64_t> buffer(size_t slot) {
        std::pair<Buffer, uint64_t> place;
        detail::check(ane_instance_get_buffer(get(), slot, place.first.out(), &place.second));
        return place;
    }
    void bind(size_t slot, const Buffer& buffer, uint64_t offset = 0) {
        detail::check(ane_instance_bind(get(), slot, buffer.get(), offset));
    }
};

} // namespace ane
