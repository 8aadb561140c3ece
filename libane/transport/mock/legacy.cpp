// SPDX-License-Identifier: MIT
// The three ioctls of the earlier drivers, over the new ones.
#include "libane/transport/mock/file.hpp"

#include <algorithm>

namespace ane::transport {

void MockFile::legacy_create_buffer(drm_ane_legacy_bo_init& args) {
    require(ane_check_zero, args.pad, "pad");
    drm_ane_bo_create create = {.size = args.size};
    create_buffer(create);
    drm_ane_bo_mmap_offset offset = {.handle = create.handle};
    get_mmap_offset(offset);
    args.handle = create.handle;
    args.offset = offset.offset;
}

void MockFile::legacy_close_buffer(drm_ane_legacy_bo_free& args) {
    require(ane_check_zero, args.pad, "pad");
    buffers_.remove(args.handle, EINVAL);
}

std::shared_ptr<Program> MockFile::legacy_program(const drm_ane_legacy_submit& args) {
    const auto tasks = buffers_.get(args.handles[ANE_BAR_TASKS], EINVAL)->contents();
    const auto bootstrap = buffers_.get(args.btsp_handle, EINVAL)->contents();
    drm_ane_program_create create;
    require(ane_check_legacy_submit, &args, tasks.size(), bootstrap.size(), &create);

    std::vector<std::byte> descriptors(tasks.data(), tasks.data() + create.size);
    std::ranges::copy(bootstrap.first(create.first_task_size), descriptors.begin());
    create.descriptors = reinterpret_cast<uintptr_t>(descriptors.data());
    return std::make_shared<Program>(address_space_, account_, create);
}

std::shared_ptr<Context> MockFile::legacy_context() {
    if (!legacy_context_ || legacy_context_->ban) {
        legacy_context_ = std::make_shared<Context>();
        legacy_context_->queue = ane_priority_queue(DRM_ANE_PRIORITY_NORMAL);
    }
    return legacy_context_;
}

void MockFile::legacy_submit(drm_ane_legacy_submit& args) {
    const std::shared_ptr<Context> context = legacy_context();
    std::list<Job> jobs;
    Job& job = jobs.emplace_back(legacy_program(args), *context);
    job.resources.push_back(account_.charge(ANE_PENDING_JOBS, 1));
    drm_ane_binding binding;
    for (uint32_t bar = 0; bar < ANE_BAR_COUNT; ++bar)
        if (ane_legacy_binding(&args, job.program, bar, &binding))
            job.bind(binding, buffers_.get(binding.handle, EINVAL));
    require(ane_job_check_bound, &job);
    run_and_wait(context, std::move(jobs));
}

void MockFile::run_and_wait(const std::shared_ptr<Context>& context, std::list<Job> jobs) {
    drm_ane_job_status status = {.job = context->history->submitted + jobs.size()};
    const Fence end(context->history, status.job);
    scheduler_.submit(context, std::move(jobs));
    sync_objects_.wait_for(end);
    require(ane_history_status, context->history.get(), &status);
    if (status.error)
        throw Refusal(-status.error, context->ban.value_or("the job was cancelled"));
}

} // namespace ane::transport
