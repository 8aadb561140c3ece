// SPDX-License-Identifier: MIT
// Limits that are easier to reach here than through an ioctl, and the layout of the uAPI.
#include "kernel/userspace/ane_core.hpp"

#include <cerrno>

#include "tests/support/unit.hpp"

namespace {

ane_refusal why;

constexpr ane_program program = {
    .used_bars = 1U << 4, .extent = {0, 0, 0, 0, 128}, .extent_block = {"", "", "", "", "result"}};

int bind(drm_ane_binding binding) {
    ane_job job;
    ane_job_init(&job, &program, 0x4000, 0);
    return ane_job_bind(&job, &binding, 0x10000, 0x4000, &why);
}

int create_context(int32_t priority, bool privileged) {
    const drm_ane_context_create args = {.priority = priority};
    return ane_check_context_create(&args, privileged, &why);
}

int create_program(uint32_t size, uint32_t first_task_size, uint32_t task_count) {
    const drm_ane_program_create args = {
        .size = size, .first_task_size = first_task_size, .task_count = task_count};
    return ane_check_program_create(&args, &why);
}

} // namespace

TEST(request_numbers_and_sizes_never_change) {
    assert_int_equal(DRM_IOCTL_ANE_QUERY, 0xc0106450);
    assert_int_equal(DRM_IOCTL_ANE_BO_CREATE, 0xc0106451);
    assert_int_equal(DRM_IOCTL_ANE_BO_MMAP_OFFSET, 0xc0106452);
    assert_int_equal(DRM_IOCTL_ANE_CONTEXT_CREATE, 0xc0106453);
    assert_int_equal(DRM_IOCTL_ANE_CONTEXT_DESTROY, 0xc0086454);
    assert_int_equal(DRM_IOCTL_ANE_PROGRAM_CREATE, 0xc0286455);
    assert_int_equal(DRM_IOCTL_ANE_PROGRAM_DESTROY, 0xc0086456);
    assert_int_equal(DRM_IOCTL_ANE_JOB_SUBMIT, 0xc0206457);
    assert_int_equal(DRM_IOCTL_ANE_JOB_STATUS, 0xc0186458);
    assert_int_equal(sizeof(drm_ane_job), 56);
    assert_int_equal(sizeof(drm_ane_binding), 24);
    assert_int_equal(sizeof(drm_ane_sync), 16);
    assert_int_equal(offsetof(drm_ane_device_info, max_buffer_bytes), 64);
    assert_int_equal(sizeof(drm_ane_device_info), 104);
}

TEST(priorities_above_normal_need_privilege) {
    assert_int_equal(create_context(DRM_ANE_PRIORITY_NORMAL, false), 0);
    assert_int_equal(create_context(DRM_ANE_PRIORITY_NORMAL + 1, false), -EACCES);
    assert_int_equal(create_context(DRM_ANE_PRIORITY_HIGHEST, true), 0);
    assert_int_equal(create_context(DRM_ANE_PRIORITY_HIGHEST + 1, true), -EINVAL);
}

TEST(priorities_span_the_queues) {
    assert_int_equal(ane_priority_queue(DRM_ANE_PRIORITY_HIGHEST), 0);
    assert_int_equal(ane_priority_queue(DRM_ANE_PRIORITY_NORMAL), 4);
    assert_int_equal(ane_priority_queue(DRM_ANE_PRIORITY_LOWEST), ANE_QUEUE_COUNT - 1);
}

TEST(program_sizes_are_bounded) {
    assert_int_equal(create_program(ANE_MAX_PROGRAM_BYTES, 628, 65535), 0);
    assert_int_equal(create_program(ANE_MAX_PROGRAM_BYTES + 4, 628, 1), -EINVAL);
    assert_int_equal(create_program(628, 628, 65536), -EINVAL);
    assert_int_equal(create_program(628, 632, 1), -EINVAL);
    assert_int_equal(create_program(630, 628, 1), -EINVAL);
    assert_int_equal(create_program(628, 626, 1), -EINVAL);
}

TEST(a_binding_may_end_exactly_where_its_buffer_does) {
    assert_int_equal(bind({.bar = 4, .offset = 0x4000 - 128, .size = 128}), 0);
    assert_int_equal(bind({.bar = 4, .offset = 0x4000 - 64, .size = 128}), -EINVAL);
    assert_int_equal(bind({.bar = 4, .size = 127}), -EINVAL);
    unit::assert_contains(why.text, "reach 128 bytes of BAR 4, which has 127");
}

TEST(a_binding_cannot_wrap_around) {
    assert_int_equal(bind({.bar = 4, .offset = UINT64_MAX - 63, .size = 128}), -EINVAL);
    assert_int_equal(bind({.bar = 4, .offset = 64, .size = UINT64_MAX - 63}), -EINVAL);
    assert_int_equal(bind({.bar = 4, .offset = uint64_t{1} << 32, .size = 128}), -EINVAL);
}

TEST(only_failures_push_an_outcome_out_of_the_history) {
    ane_history history = {.submitted = 10000};
    drm_ane_job_status first = {.job = 1};
    for (int job = 0; job < 5000; ++job)
        ane_history_end_job(&history, job < ANE_ERROR_HISTORY ? -EIO : 0);
    assert_int_equal(ane_history_status(&history, &first, &why), 0);
    assert_int_equal(first.error, -EIO);

    drm_ane_job_status next = {.job = 5001};
    assert_int_equal(ane_history_status(&history, &next, &why), 0);
    assert_int_equal(next.state, DRM_ANE_JOB_PENDING);

    ane_history_end_job(&history, -ETIMEDOUT);
    assert_int_equal(ane_history_status(&history, &first, &why), -ESTALE);
    assert_int_equal(ane_history_status(&history, &next, &why), 0);
    assert_int_equal(next.state, DRM_ANE_JOB_ENDED);
    assert_int_equal(next.error, -ETIMEDOUT);
}
