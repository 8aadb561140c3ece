// SPDX-License-Identifier: MIT
#include "libane/transport/mock/file.hpp"

#include "libane/transport/drm/call.hpp"

#include <string_view>

namespace ane::transport {
namespace {

/// The engine is this process's alone, so a high priority takes nothing from anyone else.
constexpr bool privileged = true;
/// A buffer's mmap offset is its handle times this, which no buffer's size reaches.
constexpr uint64_t mmap_spacing = uint64_t{1} << 32;

/// Copies what fits, with no terminator, and reports the whole length.
void copy_string(std::string_view text, char* into, __kernel_size_t& length) {
    if (into)
        text.copy(into, length);
    length = text.size();
}

} // namespace

void MockFile::version(drm_version& args) {
    args.version_major = driver_ == MockedDriver::Original ? 0
                         : driver_ == MockedDriver::M2     ? 2
                                                           : ANE_DRIVER_MAJOR;
    args.version_minor = driver_ == MockedDriver::Ours ? ANE_DRIVER_MINOR : 0;
    args.version_patchlevel = 0;
    copy_string(ANE_DRIVER_NAME, args.name, args.name_len);
    copy_string("0", args.date, args.date_len);
    copy_string("Apple Neural Engine (mock)", args.desc, args.desc_len);
}

void MockFile::get_capability(drm_get_cap& args) {
    if (args.capability == DRM_CAP_PRIME)
        args.value = DRM_PRIME_CAP_IMPORT | DRM_PRIME_CAP_EXPORT;
    else if (args.capability == DRM_CAP_SYNCOBJ || args.capability == DRM_CAP_SYNCOBJ_TIMELINE)
        args.value = 1;
    else
        throw Refusal(EOPNOTSUPP, "there is no such capability");
}

void MockFile::query(drm_ane_query& args) {
    drm_ane_device_info info;
    ane_describe_device(&info, 0, scheduler_.engine().slot_count(), privileged);
    answer_query(args, info);
}

void MockFile::create_buffer(drm_ane_bo_create& args) {
    require(ane_check_bo_create, &args);
    args.handle = buffers_.add(std::make_shared<Buffer>(
        address_space_, create_memory_file(args.size), account_, ANE_BUFFER_BYTES));
    scheduler_.note_mapping();
}

void MockFile::close_buffer(drm_gem_close& args) {
    buffers_.remove(args.handle, EINVAL);
}

void MockFile::get_mmap_offset(drm_ane_bo_mmap_offset& args) {
    require(ane_check_zero, args.pad, "pad");
    buffers_.get(args.handle);
    args.offset = args.handle * mmap_spacing;
}

void* MockFile::map_buffer(size_t bytes, uint64_t offset) const {
    const Buffer& buffer = *buffers_.get(static_cast<uint32_t>(offset / mmap_spacing), EINVAL);
    if (offset % mmap_spacing != 0 || bytes > buffer.bytes())
        throw Refusal(EINVAL, "the mapping does not fit a buffer");
    return buffer.map(bytes);
}

void MockFile::export_buffer(drm_prime_handle& args) {
    require(ane_check_zero, args.flags & ~uint32_t{DRM_CLOEXEC | DRM_RDWR}, "unknown flags");
    const int file = buffers_.get(args.handle)->file();
    args.fd = FileDescriptor::duplicate(file, args.flags & DRM_CLOEXEC).release();
}

/// As with a dma-buf, importing a buffer that the file already has gives the same handle.
void MockFile::import_buffer(drm_prime_handle& args) {
    FileDescriptor file = FileDescriptor::duplicate(args.fd);
    for (const auto& [handle, buffer] : buffers_) {
        if (buffer->is_backed_by(file)) {
            args.handle = handle;
            return;
        }
    }
    args.handle = buffers_.add(
        std::make_shared<Buffer>(address_space_, std::move(file), account_, ANE_IMPORT_BYTES));
}

void MockFile::create_context(drm_ane_context_create& args) {
    require(ane_check_context_create, &args, privileged);
    auto context = std::make_shared<Context>();
    context->queue = ane_priority_queue(args.priority);
    args.handle = contexts_.add(std::move(context));
}

void MockFile::destroy_context(drm_ane_context_destroy& args) {
    require(ane_check_zero, args.pad, "pad");
    contexts_.remove(args.handle);
}

void MockFile::create_program(drm_ane_program_create& args) {
    auto program = std::make_shared<Program>(address_space_, account_, args);
    args.used_bars = program->facts().used_bars;
    args.written_bars = program->facts().written_bars;
    args.handle = programs_.add(std::move(program));
}

void MockFile::destroy_program(drm_ane_program_destroy& args) {
    require(ane_check_zero, args.pad, "pad");
    programs_.remove(args.handle);
}

Job MockFile::prepare_job(const drm_ane_job& args, Context& context) const {
    require(ane_check_job, &args);
    Job job(programs_.get(args.program), context);
    job.resources.push_back(account_.charge(ANE_PENDING_JOBS, 1));
    for (const drm_ane_binding& binding : copy_array<drm_ane_binding>(args.bindings))
        job.bind(binding, buffers_.get(binding.handle));
    require(ane_job_check_bound, &job);
    job.dependencies = sync_objects_.dependencies_of(args);
    return job;
}

void MockFile::submit(drm_ane_job_submit& args) {
    require(ane_check_submit, &args);
    const std::shared_ptr<Context>& context = contexts_.get(args.context);
    if (context->ban)
        throw Refusal(ECANCELED, "the context is banned because a job hung: " + *context->ban);
    const uint64_t first_job = context->history->submitted + 1;

    std::list<Job> jobs;
    SyncObjects::Signals signals;
    for (const drm_ane_job& job : copy_array<drm_ane_job>(args.jobs)) {
        const uint64_t number = first_job + jobs.size();
        jobs.push_back(prepare_job(job, *context));
        sync_objects_.add_signals(job, Fence(context->history, number), signals);
    }

    // Nothing is refused from here on.
    scheduler_.submit(context, std::move(jobs));
    sync_objects_.attach(signals);
    args.first_job = first_job;
}

void MockFile::get_job_status(drm_ane_job_status& args) {
    require(ane_history_status, contexts_.get(args.context)->history.get(), &args);
}

} // namespace ane::transport
