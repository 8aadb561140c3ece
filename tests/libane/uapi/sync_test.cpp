// SPDX-License-Identifier: MIT
#include "libane/transport/mock/file.hpp"
#include "tests/libane/uapi/client.hpp"

#include <atomic>
#include <poll.h>
#include <thread>
#include <unistd.h>

#include "tests/support/unit.hpp"

using namespace uapi;

namespace {

constexpr uint32_t for_submit = DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT;

int apply(Client& client, unsigned long request, uint32_t handle) {
    return client.call(request, drm_syncobj_array{pointer_to(&handle), 1});
}

uint64_t query(Client& client, uint32_t handle, uint32_t flags = 0) {
    uint64_t point = UINT64_MAX;
    drm_syncobj_timeline_array args = {pointer_to(&handle), pointer_to(&point), 1, flags};
    assert_int_equal(client.call(DRM_IOCTL_SYNCOBJ_QUERY, args), 0);
    return point;
}

void assert_file_held(const Client& client, int file) {
    pollfd request = {file, POLLIN};
    if (client.mock_file())
        assert_int_equal(poll(&request, 1, 0), 0);
}

void poll_and_close(int file) {
    pollfd request = {file, POLLIN};
    assert_in_range(file, 0, INT32_MAX);
    assert_int_equal(poll(&request, 1, -1), 1);
    assert_int_equal(request.revents, POLLIN);
    close(file);
}

} // namespace

TEST(a_binary_object_is_signalled_and_reset) {
    Client client;
    const uint32_t object = client.sync_object(DRM_SYNCOBJ_CREATE_SIGNALED);
    assert_int_equal(client.wait(object), 0);
    assert_int_equal(apply(client, DRM_IOCTL_SYNCOBJ_RESET, object), 0);
    assert_int_equal(client.wait(object), -EINVAL);
    assert_int_equal(client.wait(object, 0, for_submit, 0), -ETIME);
    assert_int_equal(client.export_sync_file(object), -EINVAL);
    assert_int_equal(apply(client, DRM_IOCTL_SYNCOBJ_SIGNAL, object), 0);
    assert_int_equal(client.wait(object), 0);
}

TEST(a_wait_is_for_any_or_for_all) {
    Client client;
    const uint32_t objects[] = {client.sync_object(),
                                client.sync_object(DRM_SYNCOBJ_CREATE_SIGNALED)};
    drm_syncobj_wait args = {pointer_to(objects), 0, 2, for_submit};
    assert_int_equal(client.call(DRM_IOCTL_SYNCOBJ_WAIT, args), 0);
    assert_int_equal(args.first_signaled, 1);
    args.flags |= DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL;
    assert_int_equal(client.call(DRM_IOCTL_SYNCOBJ_WAIT, args), -ETIME);
}

TEST(bad_sync_calls_are_refused) {
    Client client;
    const uint32_t object = client.sync_object(DRM_SYNCOBJ_CREATE_SIGNALED);
    assert_int_equal(client.call(DRM_IOCTL_SYNCOBJ_CREATE, drm_syncobj_create{0, 0x80}), -EINVAL);
    assert_int_equal(client.wait(object, 0, 0x80), -EINVAL);
    assert_int_equal(client.call(DRM_IOCTL_SYNCOBJ_DESTROY, drm_syncobj_destroy{object}), 0);
    assert_int_equal(client.call(DRM_IOCTL_SYNCOBJ_DESTROY, drm_syncobj_destroy{object}), -EINVAL);
    assert_int_equal(client.wait(object), -ENOENT);
    assert_int_equal(apply(client, DRM_IOCTL_SYNCOBJ_RESET, object), -ENOENT);
}

TEST(a_job_cannot_wait_for_a_fence_that_does_not_exist) {
    Copier copier;
    const auto waiting_for = [&](drm_ane_sync sync) {
        copier.job.in = {sync};
        return copier.try_submit(copier.queue, {copier.job.args()});
    };
    const uint32_t signalled = copier.sync_object(DRM_SYNCOBJ_CREATE_SIGNALED);
    assert_int_equal(waiting_for({signalled}), 0);
    assert_int_equal(waiting_for({signalled, 1}), -EINVAL);
    assert_int_equal(waiting_for({signalled, 0, 1}), -EINVAL);
    assert_int_equal(waiting_for({copier.sync_object()}), -EINVAL);
    assert_int_equal(waiting_for({no_handle}), -ENOENT);
}

TEST(a_dependency_outranks_priority) {
    for (const uint64_t point : {uint64_t{0}, uint64_t{1} << 40}) {
        Copier copier;
        const Buffer last = copier.buffer();
        const Job delay = copy_job(copier.slow_program(), copier.from, copier.buffer());
        Job consumer = copy_job(copier.job.program, copier.to, last);
        consumer.in = copier.job.out = {{copier.sync_object(), 0, point}};
        consumer.out = {{copier.sync_object()}};

        copier.hold_engine();
        copier.submit(copier.context(DRM_ANE_PRIORITY_LOWEST), {delay, copier.job});
        copier.submit(copier.queue, {consumer});
        copier.release_engine();
        assert_int_equal(copier.wait(consumer.out[0].handle), 0);
        assert_true(last.starts_like(copier.from));
    }
}

TEST(a_timeline_point_waits_for_those_before_it) {
    Copier copier;
    const uint32_t timeline = copier.sync_object();
    const uint32_t low = copier.context(DRM_ANE_PRIORITY_LOWEST);
    const uint32_t overtaken = copier.sync_object();
    const Job delay = copy_job(copier.slow_program(), copier.from, copier.to);
    copier.hold_engine();
    copier.job.out = {{timeline, 0, 3}};
    copier.submit(low, {delay, copier.job});
    copier.job.out = {{timeline, 0, 8}, {overtaken}};
    copier.submit(copier.queue, {copier.job});

    // The delay starts first. Then point 8's job overtakes point 3's, which the gate stops.
    copier.allow_jobs(2);
    assert_int_equal(copier.wait(overtaken), 0);
    copier.assert_held(timeline, 8);
    copier.release_engine();

    assert_int_equal(query(copier, timeline, DRM_SYNCOBJ_QUERY_FLAGS_LAST_SUBMITTED), 8);
    assert_int_equal(copier.wait(timeline, 9), -EINVAL);
    assert_int_equal(copier.wait(timeline, 5), 0);
    assert_int_equal(copier.status(low, 2).state, DRM_ANE_JOB_ENDED);
    assert_int_equal(query(copier, timeline), 8);
}

TEST(a_wait_may_begin_before_the_submission) {
    Copier copier;
    const uint32_t timeline = copier.sync_object();
    bool copied = false;
    std::atomic<bool> returned = false;
    std::thread waiter([&] {
        copied = copier.wait(timeline, 1, for_submit) == 0 && copier.to.starts_like(copier.from);
        returned = true;
    });
    // The uAPI cannot show that a thread is asleep in a wait, so on a node this is only likely.
    while (copier.mock_file() && copier.mock_file()->waits_in_progress() == 0 && !returned)
        std::this_thread::yield();
    copier.job.program = copier.slow_program();
    copier.job.out = {{timeline, 0, 1}};
    copier.submit(copier.queue, {copier.job});
    waiter.join();
    assert_true(copied);
}

TEST(a_sync_file_polls_readable_when_its_job_ends) {
    Copier copier;
    const uint32_t timeline = copier.sync_object(), binary = copier.sync_object();
    copier.job.program = copier.slow_program();
    copier.job.out = {{timeline, 0, 1}};
    copier.hold_engine();
    copier.submit(copier.queue, {copier.job});
    drm_syncobj_transfer transfer = {timeline, binary, 1, 0};
    assert_int_equal(copier.call(DRM_IOCTL_SYNCOBJ_TRANSFER, transfer), 0);

    const int file = copier.export_sync_file(binary);
    assert_file_held(copier, file);
    copier.release_engine();
    poll_and_close(file);
    assert_int_equal(copier.status(copier.queue, 1).state, DRM_ANE_JOB_ENDED);
    poll_and_close(copier.export_sync_file(binary));
}

TEST(closing_with_jobs_in_flight_signals_their_fences) {
    int file = -1;
    {
        Copier copier;
        copier.job.program = copier.slow_program();
        const uint32_t done = copier.sync_object(DRM_SYNCOBJ_CREATE_SIGNALED);
        copier.job.in = copier.job.out = {{done}};
        copier.hold_engine();
        for (int i = 0; i < 8; ++i)
            copier.submit(copier.context(), {copier.job, copier.job, copier.job});
        file = copier.export_sync_file(done);
        assert_file_held(copier, file);
    }
    poll_and_close(file);
}
