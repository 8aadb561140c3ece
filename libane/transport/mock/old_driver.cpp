// SPDX-License-Identifier: MIT
// The mock as one of the earlier drivers. They neither check descriptors nor mend their headers:
// the engine runs whatever is in the user's buffers.
#include "libane/transport/drm/call.hpp"
#include "libane/transport/mock/file.hpp"

namespace ane::transport {
namespace {

constexpr uint32_t constants_alignment = 16;

void check_submit(const drm_ane_legacy_submit& args, uint64_t tasks_bytes, uint64_t bootstrap_bytes,
                  MockedDriver driver) {
    require(ane_check_zero, args.pad, "pad");
    require(ane_check_zero, args.handles[ANE_BAR_CONSTANTS], "the handle of BAR 1");
    if (args.tsk_size == 0 || args.tsk_size >= tasks_bytes)
        throw Refusal(EINVAL, "tsk_size is not within BAR 0's buffer");
    if (args.td_count == 0 || args.td_count > ANE_TM_TASK_COUNT_MAX)
        throw Refusal(EINVAL, "td_count is out of range");
    if (args.td_size == 0 || args.td_size % sizeof(uint32_t) != 0 || args.td_size > bootstrap_bytes)
        throw Refusal(EINVAL, "td_size is not whole words within the bootstrap buffer");
    if (driver == MockedDriver::Aurora && uint64_t{args.td_count} * args.td_size > args.tsk_size)
        throw Refusal(EINVAL, "td_count tasks of td_size bytes exceed tsk_size");
}

} // namespace

void MockFile::dispatch_as_old_driver(unsigned long request, void* argument) {
    const auto file = [&](auto handler) { call(*this, handler, request, argument); };
    if (_IOC_NR(request) == _IOC_NR(DRM_IOCTL_VERSION))
        return file(&MockFile::version);
    if (!is_the_drivers(request))
        throw Refusal(driver_ == MockedDriver::Original ? EOPNOTSUPP : ENOTTY,
                      "the driver has no use for the core's ioctls");

    const bool refuses_buffers = wedged_ && driver_ != MockedDriver::Original;
    switch (_IOC_NR(request)) {
    case _IOC_NR(get_old_caps):
        if (driver_ == MockedDriver::Aurora || driver_ == MockedDriver::M2)
            return file(&MockFile::get_caps);
        break;
    case _IOC_NR(DRM_IOCTL_ANE_LEGACY_BO_INIT):
        if (refuses_buffers)
            throw Refusal(ENODEV, "the engine is wedged");
        return file(&MockFile::legacy_create_buffer);
    case _IOC_NR(DRM_IOCTL_ANE_LEGACY_BO_FREE):
        if (refuses_buffers)
            throw Refusal(ENODEV, "the engine is wedged");
        return file(&MockFile::legacy_close_buffer);
    case _IOC_NR(DRM_IOCTL_ANE_LEGACY_SUBMIT):
        if (driver_ != MockedDriver::M2)
            return file(&MockFile::submit_unchecked);
        break;
    }
    throw Refusal(EINVAL, "there is no such ioctl");
}

void MockFile::get_caps(OldCaps& args) {
    require(ane_check_zero, args.flags, "flags");
    const bool is_m2 = driver_ == MockedDriver::M2;
    args = {.size = sizeof args, .interface = is_m2 ? 2U : 1U, .architecture = is_m2 ? 14U : 13U};
}

void MockFile::submit_unchecked(drm_ane_legacy_submit& args) {
    const std::shared_ptr<Buffer> tasks = buffers_.get(args.handles[ANE_BAR_TASKS], EINVAL);
    const std::shared_ptr<Buffer> bootstrap = buffers_.get(args.btsp_handle, EINVAL);
    check_submit(args, tasks->bytes(), bootstrap->bytes(), driver_);

    // The engine adds the entry to BAR 0, modulo 2^32, and so starts in the bootstrap buffer.
    auto chain = std::make_shared<ane_program>(ane_program{
        .task_count = args.td_count,
        .first_task_words = args.td_size / uint32_t{sizeof(uint32_t)},
        .entry = {bootstrap->address() - tasks->address()},
    });
    const std::shared_ptr<Context> context = legacy_context();
    std::list<Job> jobs;
    Job& job = jobs.emplace_back(chain, tasks->address(), *context);
    job.resources.push_back(bootstrap);
    for (uint32_t bar = 0; bar < ANE_BAR_COUNT; ++bar)
        if (args.handles[bar] != 0) {
            const std::shared_ptr<Buffer>& buffer = buffers_.get(args.handles[bar], EINVAL);
            job.bars[bar] = buffer->address();
            job.resources.push_back(buffer);
        }
    const auto units = (args.tsk_size + constants_alignment - 1) / constants_alignment;
    job.bars[ANE_BAR_CONSTANTS] = tasks->address() + units * constants_alignment;

    if (wedged_)
        throw Refusal(driver_ == MockedDriver::Original ? ETIMEDOUT : ECANCELED,
                      "the engine has not recovered from an earlier hang");
    try {
        run_and_wait(context, std::move(jobs));
    } catch (const Refusal&) {
        wedged_ = driver_ == MockedDriver::Original || engine_status().wedged;
        throw;
    }
}

} // namespace ane::transport
