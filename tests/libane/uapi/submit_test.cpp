// SPDX-License-Identifier: MIT
#include "tests/libane/uapi/client.hpp"

#include <algorithm>

#include "tests/support/unit.hpp"

using namespace uapi;

TEST(a_job_touches_only_its_bindings) {
    Copier copier;
    copier.job.bindings[1].offset = sample::row_bytes;
    assert_true(copier.run(copier.queue, {copier.job}) == Errors{0});
    assert_memory_equal(&copier.to.values[32], copier.from.values.data(), sample::row_bytes);
    assert_int_equal(std::ranges::count(copier.to.values, 0), copier.to.values.size() - 32);
}

TEST(a_contexts_jobs_run_in_order) {
    Copier copier;
    std::vector<Job> relay;
    Buffer latest = copier.from;
    for (int i = 0; i < 20; ++i) {
        const Buffer next = copier.buffer();
        relay.push_back(copy_job(copier.job.program, latest, next));
        latest = next;
    }
    assert_true(copier.run(copier.queue, relay) == Errors(relay.size(), 0));
    assert_true(latest.starts_like(copier.from));
}

TEST(every_bar_but_the_first_can_be_bound) {
    Copier copier;
    for (uint32_t bar = 1; bar < DRM_ANE_MAX_BINDINGS; ++bar)
        if (bar != sample::source_bar && bar != sample::result_bar)
            copier.job.bindings.push_back({bar, copier.from.handle, 0, 1});
    assert_true(copier.run(copier.queue, {copier.job}) == Errors{0});
}

TEST(bad_bindings_are_refused) {
    Copier copier;
    const uint32_t handle = copier.to.handle, bar = sample::result_bar;
    const uint64_t end = copier.to.values.size_bytes();
    const auto with_result = [&](std::initializer_list<drm_ane_binding> bindings) {
        Job job = copier.job;
        job.bindings.pop_back();
        job.bindings.insert(job.bindings.end(), bindings);
        return copier.try_submit(copier.queue, {job.args()});
    };
    const drm_ane_binding good = {bar, handle, end - 64, 64};
    assert_int_equal(with_result({good}), 0);
    assert_int_equal(with_result({}), -EINVAL);
    assert_int_equal(with_result({good, good}), -EINVAL);
    assert_int_equal(with_result({good, {0, handle, 0, 64}}), -EINVAL);
    assert_int_equal(with_result({good, {32, handle, 0, 64}}), -EINVAL);
    assert_int_equal(with_result({good, {9, handle, 0, 0}}), -EINVAL);
    assert_int_equal(with_result({{bar, handle, 32, 64}}), -EINVAL);
    assert_int_equal(with_result({{bar, handle, 0, 63}}), -EINVAL);
    assert_int_equal(with_result({{bar, handle, end, 64}}), -EINVAL);
    assert_int_equal(with_result({{bar, no_handle, 0, 64}}), -ENOENT);
}

TEST(bad_jobs_are_refused) {
    Copier copier;
    const auto edited = [&](auto edit) {
        drm_ane_job job = copier.job.args();
        edit(job);
        return copier.try_submit(copier.queue, {job});
    };
    assert_int_equal(edited([](drm_ane_job& job) { job.flags = 1; }), -EINVAL);
    assert_int_equal(edited([](drm_ane_job& job) { job.bindings.count = 33; }), -EINVAL);
    assert_int_equal(edited([](drm_ane_job& job) { job.bindings.stride = 16; }), -EINVAL);
    assert_int_equal(edited([](drm_ane_job& job) { job.bindings.stride = UINT32_MAX; }), -EINVAL);
    assert_int_equal(edited([](drm_ane_job& job) { job.bindings.pointer = 0; }), -EFAULT);
    assert_int_equal(edited([](drm_ane_job& job) { job.in_syncs.count = UINT32_MAX; }), -EINVAL);
    assert_int_equal(edited([](drm_ane_job& job) { job.out_syncs.count = UINT32_MAX; }), -EINVAL);
}

TEST(bad_submissions_are_refused) {
    Copier copier;
    std::vector jobs(copier.info().max_submit_jobs + 1, copier.job.args());
    assert_int_equal(copier.try_submit(copier.queue, jobs), -EINVAL);
    assert_int_equal(copier.try_submit(copier.queue, {}), -EINVAL);
    jobs.pop_back();
    drm_ane_job_submit flagged = {copier.queue, 1, array_of(jobs)};
    assert_int_equal(copier.call(DRM_IOCTL_ANE_JOB_SUBMIT, flagged), -EINVAL);
    assert_int_equal(copier.try_submit(copier.queue, jobs), 0);
}

TEST(a_newer_callers_members_must_be_zero) {
    struct Newer {
        drm_ane_job job;
        uint64_t member;
    };
    Copier copier;
    std::vector<Newer> jobs(2, {copier.job.args(), 0});
    drm_ane_job_submit args = {copier.queue, 0, array_of(jobs)};
    assert_int_equal(copier.call(DRM_IOCTL_ANE_JOB_SUBMIT, args), 0);
    jobs[1].member = 1;
    assert_int_equal(copier.call(DRM_IOCTL_ANE_JOB_SUBMIT, args), -E2BIG);
}

TEST(a_refused_submission_queues_and_signals_nothing) {
    Copier copier;
    Job good = copier.job, bad = copier.job;
    good.out = {{copier.sync_object()}};
    bad.out = {{no_handle}};
    assert_int_equal(copier.try_submit(copier.queue, {good.args(), bad.args()}), -ENOENT);
    assert_int_equal(copier.wait(good.out[0].handle), -EINVAL);
    assert_int_equal(copier.submit(copier.queue, {good}), 1);
}

TEST(handles_belong_to_their_file) {
    const Copier owner;
    Client other;
    Job job = owner.job;
    job.program = other.program();
    assert_int_equal(other.try_submit(other.context(), {job.args()}), -ENOENT);
}
