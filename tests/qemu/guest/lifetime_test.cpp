// SPDX-License-Identifier: MIT
// Files, devices and memory that go away at awkward moments.
#include "tests/qemu/guest/child.hpp"
#include "tests/qemu/guest/failing_allocations.hpp"

#include <csignal>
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
    const node::FailingAllocations allocations;
    int refusals = 0;
    for (uint32_t nth = 1;; ++nth) {
        int error = 0;
        if (!allocations.fail_in(nth, [&] { error = call(); })) {
            assert_int_equal(error, 0);
            break;
        }
        if (error != 0)
            assert_int_equal(error, -ENOMEM);
        refusals += error != 0;
    }
    assert_true(refusals > 0);
}

/// Goes on until this process has been killed with a job of its own on the engine.
void die_during_a_job() {
    Copier copier;
    copier.job.program = copier.program(std::vector(50, sample::copy_task()));
    for (;;) {
        const uint64_t job = copier.submit(copier.queue, {copier.job, copier.job});
        while (copier.status(copier.queue, job + 1).state == DRM_ANE_JOB_PENDING)
            if (node::engine_is_running())
                raise(SIGKILL);
    }
}

} // namespace

/// The host counts what is left afterwards.
TEST(teardown_cycles_of_open_run_and_close) {
    const uint64_t cycles = node::setting("CYCLES");
    for (uint64_t cycle = 0; cycle < cycles; ++cycle) {
        if (cycle % 5 == 3) {
            assert_int_equal(node::Child(die_during_a_job).wait(), node::Child::killed);
            continue;
        }
        Copier copier;
        copier.from.fill(cycle % 500);
        assert_true(copier.run(copier.queue, {copier.job}) == Errors{0});
        assert_true(copier.to.starts_like(copier.from));
    }
}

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
    node::prepare_allocation_failures();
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
    const node::Udmabuf foreign = node::udmabuf(ANE_PAGE_BYTES);
    with_each_allocation_failing([&] {
        drm_prime_handle args = {.fd = foreign.buffer.get()};
        const int error = copier.call(DRM_IOCTL_PRIME_FD_TO_HANDLE, args);
        return error ? error : copier.call(DRM_IOCTL_GEM_CLOSE, drm_gem_close{args.handle});
    });
    assert_true(node::failed_slab_allocations() > 0 && node::failed_page_allocations() > 0);

    assert_true(copier.run(copier.queue, {copier.job}) == Errors{0});
    assert_true(copier.to.starts_like(copier.from));
}
