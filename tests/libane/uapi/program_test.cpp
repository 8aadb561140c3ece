// SPDX-License-Identifier: MIT
#include "tests/libane/uapi/client.hpp"

#include <algorithm>

#include "tests/support/unit.hpp"

using namespace uapi;

TEST(a_program_reports_its_bars) {
    Client client;
    const sample::TaskStream stream = sample::chain({sample::copy_task()});
    drm_ane_program_create args = program_args(stream);
    assert_int_equal(client.call(DRM_IOCTL_ANE_PROGRAM_CREATE, args), 0);
    assert_int_equal(args.used_bars, 1U << sample::source_bar | 1U << sample::result_bar);
    assert_int_equal(args.written_bars, 1U << sample::result_bar);
}

TEST(descriptors_are_copied) {
    Copier copier;
    sample::TaskStream stream = sample::chain({sample::copy_task()});
    drm_ane_program_create args = program_args(stream);
    assert_int_equal(copier.call(DRM_IOCTL_ANE_PROGRAM_CREATE, args), 0);
    std::ranges::fill(stream.bytes, std::byte{0xff});
    copier.job.program = args.handle;
    assert_true(copier.run(copier.queue, {copier.job}) == Errors{0});
    assert_true(copier.to.starts_like(copier.from));
}

TEST(bad_program_arguments_are_refused) {
    Client client;
    const sample::TaskStream stream = sample::chain({sample::copy_task()});
    const auto create_with = [&](auto member, uint32_t value) {
        drm_ane_program_create args = program_args(stream);
        args.*member = value;
        return client.call(DRM_IOCTL_ANE_PROGRAM_CREATE, args);
    };
    using Args = drm_ane_program_create;
    assert_int_equal(create_with(&Args::flags, 1), -EINVAL);
    assert_int_equal(create_with(&Args::pad, 1), -EINVAL);
    assert_int_equal(create_with(&Args::size, 0), -EINVAL);
    assert_int_equal(create_with(&Args::size, client.info().max_program_size + 4), -EINVAL);
    assert_int_equal(create_with(&Args::first_task_size, 0), -EINVAL);
    assert_int_equal(create_with(&Args::task_count, 0), -EINVAL);
    assert_int_equal(create_with(&Args::descriptors, 0), -EFAULT);
}

TEST(descriptors_are_validated) {
    Client client;
    sample::Descriptor bad = sample::copy_task();
    bad.header.result_bar = ANE_BAR_TASKS;
    const sample::TaskStream stream = sample::chain({sample::copy_task(), bad});
    assert_int_equal(client.call(DRM_IOCTL_ANE_PROGRAM_CREATE, program_args(stream)), -EINVAL);
    if (testing_the_mock())
        unit::assert_contains(client.device->diagnosis(), "task 1: the result lies in");
}

TEST(the_longest_chain_runs) {
    Copier copier;
    std::vector tasks(copier.info().max_program_tasks, sample::copy_task());
    tasks.back().registers.result.base = sample::row_bytes;
    copier.job.program = copier.program(tasks);
    copier.job.bindings[1].size = 2 * uint64_t{sample::row_bytes};
    assert_true(copier.run(copier.queue, {copier.job}) == Errors{0});
    assert_memory_equal(&copier.to.values[32], copier.from.values.data(), sample::row_bytes);
}

TEST(a_program_is_destroyed_once) {
    Copier copier;
    const auto request = DRM_IOCTL_ANE_PROGRAM_DESTROY;
    const uint32_t handle = copier.job.program;
    assert_int_equal(copier.call(request, drm_ane_program_destroy{handle, 1}), -EINVAL);
    assert_int_equal(copier.call(request, drm_ane_program_destroy{handle}), 0);
    assert_int_equal(copier.call(request, drm_ane_program_destroy{handle}), -ENOENT);
    assert_int_equal(copier.try_submit(copier.queue, {copier.job.args()}), -ENOENT);
}
