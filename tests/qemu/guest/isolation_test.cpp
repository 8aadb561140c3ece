// SPDX-License-Identifier: MIT
// Two clients of one engine.
#include "tests/qemu/guest/node.hpp"

#include <algorithm>
#include <thread>

#include "tests/support/unit.hpp"

using namespace uapi;

namespace {

constexpr uint16_t secret = 0x4248;

} // namespace

TEST(isolation_two_clients_run_side_by_side) {
    constexpr int rounds = 16;
    std::array<int, 2> right = {};
    std::array<Copier, 2> clients;
    const auto work = [&](size_t index) {
        Copier& client = clients[index];
        for (int round = 0; round < rounds; ++round) {
            client.from.fill(index * 500 + round);
            right[index] += client.run(client.queue, {client.job, client.job}) == Errors{0, 0} &&
                            client.to.starts_like(client.from);
        }
    };
    std::thread other(work, 1);
    work(0);
    other.join();
    assert_true(right == (std::array{rounds, rounds}));
}

TEST(isolation_a_buffer_cannot_be_named_or_mapped_by_another_file) {
    Client owner, other;
    drm_ane_bo_mmap_offset args = {owner.buffer().handle};
    assert_int_equal(other.call(DRM_IOCTL_ANE_BO_MMAP_OFFSET, args), -ENOENT);
    assert_int_equal(owner.call(DRM_IOCTL_ANE_BO_MMAP_OFFSET, args), 0);
    assert_null(other.device->mmap(1, args.offset));
    assert_int_equal(errno, EACCES);
}

/// The device is set to let a job read L2 that it never wrote, as silicon does.
TEST(leftovers_in_l2_are_cleared_between_clients) {
    const auto run_over_l2 = [](Client& client, auto task, uint32_t bar, const Buffer& buffer) {
        const Job job = {client.program(sample::over_all_of_l2(task)),
                         {{bar, buffer.handle, 0, ANE_L2_BYTES}}};
        assert_true(client.run(client.context(), {job}) == Errors{0});
    };
    const auto secrets_in_l2 = [&](Client& client) {
        const Buffer copy = client.buffer(ANE_L2_BYTES);
        run_over_l2(client, sample::peek_task, sample::result_bar, copy);
        return std::ranges::count(copy.values, secret);
    };
    Client owner, other;
    const Buffer secrets = owner.buffer(ANE_L2_BYTES);
    std::ranges::fill(secrets.values, secret);
    run_over_l2(owner, sample::fill_task, sample::source_bar, secrets);
    assert_int_equal(secrets_in_l2(owner), secrets.values.size());
    assert_int_equal(secrets_in_l2(other), 0);
}

TEST(isolation_a_hang_spares_the_other_clients_queued_jobs) {
    Copier culprit, bystander;
    culprit.job.program = culprit.program({sample::hanging_task()});
    culprit.job.out = {{culprit.sync_object()}};
    culprit.submit(culprit.queue, {culprit.job});
    node::wait_until([&] {
        return node::engine_is_running() ||
               culprit.status(culprit.queue, 1).state == DRM_ANE_JOB_ENDED;
    });
    assert_true(bystander.run(bystander.queue, {bystander.job, bystander.job}) == (Errors{0, 0}));
    assert_true(bystander.to.starts_like(bystander.from));
    assert_int_equal(node::fence_error(culprit.export_sync_file(culprit.job.out[0].handle)),
                     -ETIMEDOUT);
}

/// The device is set to send an access to a page's last row 1 MiB beyond its address, as if the
/// validator had missed a DMA mode. Only the victim has memory there.
TEST(stray_accesses_cannot_reach_another_clients_buffer) {
    Copier victim, intruder;
    const Buffer large = victim.buffer(2 << 20);
    std::ranges::fill(large.values, secret);
    assert_true(victim.run(victim.queue, {victim.job}) == Errors{0});

    for (Job* job : {&victim.job, &intruder.job})
        for (drm_ane_binding& binding : job->bindings)
            binding.offset = ANE_PAGE_BYTES - sample::row_bytes;
    assert_true(intruder.run(intruder.queue, {intruder.job}) == Errors{-ETIMEDOUT});
    assert_int_equal(std::ranges::count(intruder.to.values, secret), 0);
    assert_int_equal(std::ranges::count(large.values, secret), large.values.size());

    // The same job of the victim's, at the same addresses, does reach it.
    assert_true(victim.run(victim.queue, {victim.job}) == Errors{0});
    assert_true(victim.to.values.back() == secret || std::ranges::count(large.values, 0) > 0);
}

/// The device is set as above. One fence releases all three clients' jobs, and the bystander's
/// have the lowest priority.
TEST(recovery_from_a_hang_and_a_fault_spares_a_third_client) {
    const node::Gate gate;
    Copier hanger, faulter, bystander;
    hanger.job.program = hanger.program({sample::hanging_task()});
    faulter.job.bindings[1].offset = ANE_PAGE_BYTES - sample::row_bytes;
    bystander.job.program = bystander.program(std::vector(100, sample::copy_task()));
    const auto queue_jobs = [&](Copier& client, int32_t priority, size_t count) {
        client.queue = client.context(priority);
        client.job.in = {{gate.import_into(client)}};
        client.job.out = {{client.sync_object()}};
        client.submit(client.queue, std::vector(count, client.job));
        return client.export_sync_file(client.job.out[0].handle);
    };
    constexpr size_t queued = 8;
    const int hung = queue_jobs(hanger, DRM_ANE_PRIORITY_HIGHEST, 1);
    const int faulted = queue_jobs(faulter, DRM_ANE_PRIORITY_HIGHEST, 1);
    const int last = queue_jobs(bystander, DRM_ANE_PRIORITY_LOWEST, queued);

    gate.open();
    assert_int_equal(node::fence_error(hung), -ETIMEDOUT);
    assert_int_equal(node::fence_error(faulted), -ETIMEDOUT);
    assert_int_equal(node::fence_error(last), 0);
    for (uint64_t job = 1; job <= queued; ++job)
        assert_int_equal(bystander.status(bystander.queue, job).error, 0);
    assert_true(bystander.to.starts_like(bystander.from));
}
