// SPDX-License-Identifier: MIT
// The C functions for completion loops.
#include "libane/runtime/loop.hpp"
#include "libane/api/handles.hpp"

#include <ane/loop.h>

template <>
struct ane::api::Behind<ane_loop> {
    using Object = runtime::Loop;
    static constexpr const char* name = "loop";
};

using namespace ane;
using namespace ane::api;

namespace {

/// Every version has room for what the caller must release.
constexpr size_t first_completion_bytes = offsetof(ane_completion, program) + sizeof(void*);

} // namespace

ane_error* ane_loop_create(const ane_loop_options* options, ane_loop** loop) {
    return create(loop, [&] {
        read_sized(options);
        return runtime::Loop();
    });
}

ane_error* ane_loop_describe(const ane_loop* loop, ane_loop_info* info) {
    return guard([&] {
        write_sized(info, {.pending = object(loop).pending(),
                           .why_polled = text_or_null(object(loop).why_polled())});
    });
}

void ane_loop_release(ane_loop* loop) {
    release(loop);
}

ane_error* ane_loop_submit(ane_loop* loop, ane_instance* instance, const ane_run_options* options,
                           void* tag) {
    return guard([&] {
        runtime::Loop& checked = object(loop);
        read_sized(options);
        checked.make_room();
        checked.watch(object(instance).submit(), tag);
    });
}

ane_error* ane_loop_load(ane_loop* loop, ane_device* device, const char* path,
                         const ane_program_options* options, void* tag) {
    return guard([&] {
        if (read_sized(options).flags != 0)
            throw InputError("a loop loads programs without flags; use ane_program_load()");
        object(loop).load(object(device), required(path, "path"), tag);
    });
}

ane_error* ane_loop_wait(ane_loop* loop, int64_t timeout_ns, ane_completion* completion) {
    return guard([&] {
        // Checked first, so that nothing ends that cannot be handed over.
        if (size_of(required(completion, "completion")) < first_completion_bytes)
            throw InputError("a completion's `size` is too small; initialise it with ANE_SIZED");
        write_sized(completion, {});
        const std::optional<runtime::Completion> ended = object(loop).wait(timeout_ns);
        if (!ended)
            return;
        ane_completion result = {.ended = 1, .tag = ended->tag};
        if (ended->error)
            result.error = guard([&] { std::rethrow_exception(ended->error); });
        else if (ended->program)
            result.error =
                create(&result.program, [&] { return DescribedProgram(ended->program); });
        write_sized(completion, result);
    });
}
