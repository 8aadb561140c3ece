// SPDX-License-Identifier: MIT
// The C functions for instances and fences.
#include "libane/api/handles.hpp"

using namespace ane;
using namespace ane::api;

ane_error* ane_instance_create(ane_program* program, const ane_instance_options* options,
                               ane_instance** instance) {
    return create(instance, [&] {
        const ane_instance_options chosen = read_sized(options);
        return runtime::Instance(object(program).loaded, chosen.entry, chosen.priority);
    });
}

void ane_instance_release(ane_instance* instance) {
    release(instance);
}

ane_error* ane_instance_set_input(ane_instance* instance, size_t index, ane_type type,
                                  const void* data, size_t bytes) {
    return guard(
        [&] { object(instance).set_input(index, element_type(type), bytes_at(data, bytes)); });
}

ane_error* ane_instance_get_output(ane_instance* instance, size_t index, ane_type type, void* data,
                                   size_t bytes) {
    return guard(
        [&] { object(instance).get_output(index, element_type(type), bytes_at(data, bytes)); });
}

ane_error* ane_instance_get_output_length(ane_instance* instance, size_t index, int64_t* length) {
    return guard([&] { *required(length, "length") = object(instance).output_length(index); });
}

ane_error* ane_instance_reset_state(ane_instance* instance) {
    return guard([&] { object(instance).reset_state(); });
}

ane_error* ane_instance_get_state_length(ane_instance* instance, int64_t* length) {
    return guard([&] { *required(length, "length") = object(instance).cache().length(); });
}

ane_error* ane_instance_rewind_state(ane_instance* instance, int64_t length) {
    return guard([&] { object(instance).cache().rewind(length); });
}

ane_error* ane_instance_submit(ane_instance* instance, const ane_run_options* options,
                               ane_fence** fence) {
    return guard([&] {
        *required(fence, "fence") = nullptr;
        read_sized(options);
        *fence = reinterpret_cast<ane_fence*>(object(instance).submit().release());
    });
}

ane_error* ane_instance_run(ane_instance* instance, const ane_run_options* options) {
    ane_fence* fence = nullptr;
    ane_error* error = ane_instance_submit(instance, options, &fence);
    if (!error)
        error = ane_fence_wait(fence, ANE_FOREVER, nullptr);
    ane_fence_release(fence);
    return error;
}

ane_error* ane_instance_describe_run(ane_instance* instance, ane_run_info* info) {
    return guard([&] {
        const std::vector<runtime::Overflow>& all = object(instance).overflows();
        const auto first = std::ranges::find(all, true, &runtime::Overflow::in_accumulator);
        const graph::Node* oversized = object(instance).oversized_node();
        write_sized(info, {.overflowed = first != all.end(),
                           .overflow_task = first != all.end() ? first->task : 0,
                           .entry = object(instance).entry(),
                           .overflow_count = all.size(),
                           .oversized_node = oversized ? oversized->origin.name.c_str() : nullptr});
    });
}

ane_error* ane_instance_describe_overflow(ane_instance* instance, size_t index,
                                          ane_overflow_info* info) {
    return guard([&] {
        const auto& overflow = runtime::pick(object(instance).overflows(), index, "overflow");
        write_sized(info, {.task = overflow.task, .in_accumulator = overflow.in_accumulator});
    });
}

ane_error* ane_instance_get_counters(const ane_instance* instance,
                                     ane_instance_counters* counters) {
    return guard([&] {
        const runtime::Instance& counted = object(instance);
        write_sized(counters, {.runs = counted.runs(), .submits = counted.submits()});
    });
}

ane_error* ane_instance_get_buffer(ane_instance* instance, size_t slot, ane_buffer** buffer,
                                   uint64_t* offset) {
    return create(buffer, [&] {
        const runtime::Slot& found = object(instance).only_workspace().slot(slot);
        *required(offset, "offset") = found.offset;
        return found.buffer;
    });
}

ane_error* ane_instance_bind(ane_instance* instance, size_t slot, ane_buffer* buffer,
                             uint64_t offset) {
    return guard([&] { object(instance).only_workspace().bind(slot, {object(buffer), offset}); });
}

ane_error* ane_fence_wait(ane_fence* fence, int64_t timeout_ns, bool* ended) {
    return guard([&] {
        const bool over = object(fence).wait(timeout_ns);
        if (ended)
            *ended = over;
        if (over)
            object(fence).rethrow();
    });
}

ane_error* ane_fence_get_fd(ane_fence* fence, int* fd) {
    return guard([&] { *required(fd, "fd") = object(fence).descriptor(); });
}

void ane_fence_release(ane_fence* fence) {
    if (fence)
        runtime::Fence::GiveBack()(&object(fence));
}
