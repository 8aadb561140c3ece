// SPDX-License-Identifier: MIT
// Files, devices and memory that go away at awkward moments.
#include "tests/qemu/guest/node.hpp"

#include <optional>
#include <poll.h>

#include "tests/support/unit.hpp"

using namespace uapi;

namespace {

const std::string driver = "/sys/bus/platform/drivers/ane/";

/// Returns a sync_file of the job.
int submit_for_file(Copier& copier, uint32_t context) {
    copier.job.out = {{copier.sync_object()}};
    copier.submit(context, {copier.job});
    return copier.export_sync_file(copier.job.out[0].handle);
}

/// Fails the first allocation of `call`, then the second, and so on, until it makes no more.
void with_each_allocation_failing(const std::function<int()>& call) {
    const node::FileDescriptor control = node::open_file("/proc/thread-self/fail-nth");
    int refusals = 0;
    for (int nth = 1;; ++nth) {
        const std::string text = std::to_string(nth);
        assert_true(pwrite(control.get(), text.data(), text.size(), 0) > 0);
        const int error = call();
        char left = 0;
        assert_int_equal(pread(control.get(), &left, 1, 0), 1);
        assert_int_equal(pwrite(control.get(), "0", 1, 0), 1);
        if (left != '0') {
            assert_int_equal(error, 0);
            break;
        }
        if (error != 0)
            assert_int_equal(error, -ENOMEM);
        refusals += error != 0;
    }
    assert_true(refusals > 0);
}

} // namespace

TEST(closing_cancels_a_job_that_waits_for_another_driver) {
    const node::Gate gate;
    std::optional<Copier> copier(std::in_place);
    copier->job.in = {{gate.import_into(*copier)}};
    const int file = submit_for_file(*copier, copier->queue);
    copier.reset();

    pollfd request = {file, POLLIN};
    assert_int_equal(poll(&request, 1, 0), 0);
    gate.open();
    assert_int_equal(node::fence_error(file), -ECANCELED);
}

TEST(closing_during_a_hang_is_safe) {
    std::optional<Copier> copier(std::in_place);
    copier->job.program = copier->program({sample::hanging_task()});
    const int file = submit_for_file(*copier, copier->queue);
    const node::FileDescriptor watched = node::FileDescriptor::duplicate(file);
    node::wait_until([&] {
        pollfd request = {watched.get(), POLLIN};
        return node::engine_is_running() || poll(&request, 1, 0) == 1;
    });
    copier.reset();
    assert_int_equal(node::fence_error(file), -ETIMEDOUT);
}

TEST(unbinding_ends_every_job_and_the_device_binds_again) {
    const std::string name = node::device_name();
    const node::Gate gate;
    Copier old;
    old.job.bindings[1].handle = node::import_buffer(old, node::udmabuf(ANE_PAGE_BYTES).buffer);
    old.job.program = old.slow_program();
    std::vector<int> files(6);
    for (int& file : files)
        file = submit_for_file(old, old.context());
    old.job.in = {{gate.import_into(old)}};
    const int gated = submit_for_file(old, old.queue);

    node::write_file(driver + "unbind", name);
    for (const int file : files)
        if (const int error = node::fence_error(file))
            assert_int_equal(error, -ENODEV);
    assert_int_equal(old.call(DRM_IOCTL_ANE_QUERY, drm_ane_query{}), -ENODEV);
    gate.open();
    assert_int_equal(node::fence_error(gated), -ENODEV);

    // The open file keeps its node's number taken.
    node::write_file(driver + "bind", name);
    setenv("ANE_DEVICE", "/dev/accel/accel1", 1);
    Copier fresh;
    setenv("ANE_DEVICE", node::path, 1);
    assert_true(fresh.run(fresh.queue, {fresh.job}) == Errors{0});
    assert_true(fresh.to.starts_like(fresh.from));
}

TEST(allocation_failures_are_reported_and_leave_the_file_usable) {
    node::write_file("/sys/kernel/debug/failslab/verbose", "0");
    node::write_file("/sys/kernel/debug/failslab/ignore-gfp-wait", "N");
    with_each_allocation_failing([] {
        const int file = open(node::path, O_RDWR);
        return file < 0 ? -errno : close(file);
    });

    Copier copier;
    const sample::TaskStream stream = sample::chain({sample::copy_task()});
    const uint32_t signalled = copier.sync_object(DRM_SYNCOBJ_CREATE_SIGNALED);
    copier.job.in = {{signalled}};
    copier.job.out = {{copier.sync_object(), 0, 1}, {copier.sync_object()}};
    const std::vector jobs = {copier.job.args(), copier.job.args()};

    with_each_allocation_failing(
        [&] { return copier.call(DRM_IOCTL_ANE_BO_CREATE, drm_ane_bo_create{.size = 1}); });
    with_each_allocation_failing(
        [&] { return copier.call(DRM_IOCTL_ANE_CONTEXT_CREATE, drm_ane_context_create{}); });
    with_each_allocation_failing(
        [&] { return copier.call(DRM_IOCTL_ANE_PROGRAM_CREATE, program_args(stream)); });
    with_each_allocation_failing([&] { return copier.try_submit(copier.queue, jobs); });

    assert_true(copier.run(copier.queue, {copier.job}) == Errors{0});
    assert_true(copier.to.starts_like(copier.from));
}
