// SPDX-License-Identifier: MIT
#include "libane/transport/mock/file.hpp"
#include "tests/libane/uapi/client.hpp"

#include <thread>

#include "tests/support/unit.hpp"

using namespace uapi;

TEST(every_queue_and_slot_carries_jobs) {
    Copier copier;
    const drm_ane_device_info info = copier.info();
    for (int32_t priority = info.min_priority; priority <= info.max_priority; ++priority) {
        const Buffer first = copier.buffer(), second = copier.buffer();
        const std::vector jobs = {copy_job(copier.job.program, copier.from, first),
                                  copy_job(copier.job.program, first, second)};
        assert_true(copier.run(copier.context(priority), jobs) == (Errors{0, 0}));
        assert_true(second.starts_like(copier.from));
    }

    if (copier.mock_file())
        for (const auto& slots : copier.mock_file()->jobs_started())
            assert_true(slots[0] == 1 && slots[1] == 1);
}

TEST(threads_share_a_file) {
    Client client;
    const uint32_t program = client.program();
    std::array<int, 4> correct = {};
    std::vector<std::thread> threads;
    for (int& count : correct) {
        const Buffer from = client.buffer(), to = client.buffer();
        threads.emplace_back([&, from, to, context = client.context()] {
            for (uint16_t round = 0; round < 200; ++round) {
                from.fill(round);
                count += client.run(context, {copy_job(program, from, to)}) == Errors{0} &&
                         to.starts_like(from);
            }
        });
    }
    for (std::thread& thread : threads)
        thread.join();
    assert_true(correct == (std::array{200, 200, 200, 200}));
}

TEST(a_queued_job_keeps_its_program_and_buffers) {
    Copier copier;
    const Job delay = copy_job(copier.slow_program(), copier.from, copier.buffer());
    const uint32_t done = copier.sync_object();
    copier.job.out = {{done}};
    copier.hold_engine();
    copier.submit(copier.queue, {delay, copier.job});

    drm_ane_program_destroy program = {copier.job.program};
    assert_int_equal(copier.call(DRM_IOCTL_ANE_PROGRAM_DESTROY, program), 0);
    for (const Buffer& buffer : {copier.from, copier.to})
        assert_int_equal(copier.call(DRM_IOCTL_GEM_CLOSE, drm_gem_close{buffer.handle}), 0);
    copier.assert_held(done);
    copier.release_engine();
    assert_int_equal(copier.wait(done), 0);
    assert_true(copier.to.starts_like(copier.from));
}
