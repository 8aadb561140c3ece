// SPDX-License-Identifier: MIT
// What the module does that the mock transport has no counterpart of.
#include "tests/qemu/guest/node.hpp"

#include <filesystem>

#include "tests/support/unit.hpp"

using namespace uapi;

namespace {

/// The number after `key` in the fdinfo of this process's only open node.
uint64_t usage(const std::string& key) {
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fdinfo")) {
        const std::string text = node::read_file(entry.path());
        if (const size_t at = text.find(key + ":\t"); at != std::string::npos)
            return std::stoull(text.substr(at + key.size() + 2));
    }
    throw std::runtime_error("no descriptor reports " + key);
}

} // namespace

TEST(node_high_priorities_need_cap_sys_nice) {
    Client client;
    assert_int_equal(client.info().max_priority, DRM_ANE_PRIORITY_HIGHEST);
    assert_int_equal(seteuid(1000), 0);
    const int32_t allowed = client.info().max_priority;
    const int high = client.call(DRM_IOCTL_ANE_CONTEXT_CREATE, drm_ane_context_create{0, 1});
    const int normal = client.call(DRM_IOCTL_ANE_CONTEXT_CREATE, drm_ane_context_create{0, 0});
    assert_int_equal(seteuid(0), 0);
    assert_int_equal(allowed, DRM_ANE_PRIORITY_NORMAL);
    assert_int_equal(high, -EACCES);
    assert_int_equal(normal, 0);
}

TEST(node_a_file_has_room_for_1024_contexts) {
    Client client;
    uint32_t last = 0;
    for (int i = 0; i < 1024; ++i)
        last = client.context();
    assert_int_equal(client.call(DRM_IOCTL_ANE_CONTEXT_CREATE, drm_ane_context_create{}), -ENOSPC);
    assert_int_equal(client.call(DRM_IOCTL_ANE_CONTEXT_DESTROY, drm_ane_context_destroy{last}), 0);
    client.context();
}

TEST(node_unmapped_pointers_give_efault) {
    constexpr uint64_t unmapped = 0x4000, in_the_kernel = ~uint64_t{0xffff};
    Copier copier;
    const sample::TaskStream stream = sample::chain({sample::copy_task()});
    for (const uint64_t pointer : {unmapped, in_the_kernel}) {
        assert_int_equal(copier.call(DRM_IOCTL_ANE_QUERY, drm_ane_query{0, 8, pointer}), -EFAULT);
        drm_ane_program_create program = program_args(stream);
        program.descriptors = pointer;
        assert_int_equal(copier.call(DRM_IOCTL_ANE_PROGRAM_CREATE, program), -EFAULT);
        drm_ane_job job = copier.job.args();
        job.out_syncs = {sizeof(drm_ane_sync), 1, pointer};
        assert_int_equal(copier.try_submit(copier.queue, {job}), -EFAULT);
    }
}

TEST(node_calls_for_display_devices_are_refused) {
    Client client;
    assert_int_equal(client.call(DRM_IOCTL_GET_UNIQUE, drm_unique{}), -EACCES);
    assert_int_equal(client.call(DRM_IOCTL_GEM_FLINK, drm_gem_flink{client.buffer().handle}),
                     -EACCES);
}

TEST(node_fdinfo_counts_engine_time_and_memory) {
    Copier copier;
    assert_int_equal(usage("drm-engine-ane"), 0);
    assert_int_equal(usage("drm-total-memory"), 2 * ANE_PAGE_BYTES / 1024);
    assert_int_equal(usage("drm-resident-memory"), 2 * ANE_PAGE_BYTES / 1024);

    constexpr uint64_t tasks = 100, emulated_task_ns = 1000;
    copier.job.program = copier.program(std::vector(tasks, sample::copy_task()));
    assert_true(copier.run(copier.queue, {copier.job}) == Errors{0});
    assert_true(usage("drm-engine-ane") >= tasks * emulated_task_ns);
}

/// Several contexts with long jobs keep the urgent queue from ever running empty.
TEST(node_the_lowest_priority_runs_while_the_highest_floods) {
    constexpr size_t flood_jobs = 40;
    Copier copier;
    const node::Gate gate;
    const uint32_t flooding = copier.sync_object();
    Job urgent = copy_job(copier.program(std::vector(3000, sample::copy_task())), copier.from,
                          copier.buffer());
    urgent.in = {{gate.import_into(copier)}};
    std::vector flood(flood_jobs, urgent);
    flood[2].out = {{flooding}};
    std::array<uint32_t, 4> contexts;
    for (uint32_t& context : contexts) {
        context = copier.context(DRM_ANE_PRIORITY_HIGHEST);
        copier.submit(context, flood);
    }
    copier.job.in = {{flooding}};
    copier.job.out = {{copier.sync_object()}};
    copier.submit(copier.context(DRM_ANE_PRIORITY_LOWEST), {copier.job});

    gate.open();
    assert_int_equal(copier.wait(copier.job.out[0].handle), 0);
    assert_true(copier.to.starts_like(copier.from));
    for (const uint32_t context : contexts)
        assert_int_equal(copier.status(context, flood_jobs).state, DRM_ANE_JOB_PENDING);
}

// The remaining cases are loads, which the host watches through the device's trace.

TEST(load_each_priority_with_a_batch) {
    Copier copier;
    for (int32_t level = DRM_ANE_PRIORITY_LOWEST; level <= DRM_ANE_PRIORITY_HIGHEST; ++level)
        assert_true(copier.run(copier.context(level), std::vector(6, copier.job)) == Errors(6, 0));
    assert_true(copier.to.starts_like(copier.from));
}

TEST(load_back_to_back) {
    Copier copier;
    const node::Gate gate;
    std::vector jobs(1000, copier.job);
    jobs.front().in = {{gate.import_into(copier)}};
    jobs.back().out = {{copier.sync_object()}};
    copier.submit(copier.queue, jobs);
    gate.open();
    assert_int_equal(copier.wait(jobs.back().out[0].handle), 0);
    for (uint64_t job = 1; job <= jobs.size(); ++job)
        assert_int_equal(copier.status(copier.queue, job).error, 0);
    assert_true(copier.to.starts_like(copier.from));
}

TEST(load_a_hang) {
    Copier copier;
    copier.job.program = copier.program({sample::copy_task(), sample::hanging_task()});
    assert_true(copier.run(copier.queue, {copier.job}) == Errors{-ETIMEDOUT});
}
