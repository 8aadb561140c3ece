// SPDX-License-Identifier: MIT
#include "tests/libane/uapi/client.hpp"

#include "tests/support/unit.hpp"

using namespace uapi;

namespace {

Job hanging_job(Copier& copier) {
    return copy_job(copier.program({sample::copy_task(), sample::hanging_task()}), copier.from,
                    copier.buffer());
}

/// A node may ban a guilty context. The mock must, so that no client comes to rely on mercy.
void assert_cancelled(int error) {
    if (error != 0 || testing_the_mock())
        assert_int_equal(error, -ECANCELED);
}

} // namespace

TEST(a_hang_cancels_the_queued_jobs_of_its_context) {
    Copier copier;
    const Job before = copy_job(copier.job.program, copier.from, copier.buffer());
    const Job hang = hanging_job(copier);
    const Errors errors = copier.run(copier.queue, {before, hang, copier.job, copier.job});
    assert_int_equal(errors[0], 0);
    assert_int_equal(errors[1], -ETIMEDOUT);
    assert_cancelled(errors[2]);
    assert_cancelled(errors[3]);
    if (testing_the_mock()) {
        assert_false(copier.to.starts_like(copier.from));
        unit::assert_contains(copier.device->diagnosis(), "task 1: common.tile_height");
    }
}

TEST(a_banned_context_takes_no_jobs_but_still_answers) {
    Copier copier;
    assert_true(copier.run(copier.queue, {copier.job, hanging_job(copier)}) ==
                (Errors{0, -ETIMEDOUT}));
    copier.job.out = {{copier.sync_object()}};
    assert_cancelled(copier.try_submit(copier.queue, {copier.job.args()}));
    if (testing_the_mock()) {
        unit::assert_contains(copier.device->diagnosis(), "task 1: common.tile_height");
        assert_int_equal(copier.wait(copier.job.out[0].handle), -EINVAL);
    }
    assert_int_equal(copier.status(copier.queue, 1).error, 0);
    assert_int_equal(copier.status(copier.queue, 2).error, -ETIMEDOUT);
    drm_ane_context_destroy args = {copier.queue};
    assert_int_equal(copier.call(DRM_IOCTL_ANE_CONTEXT_DESTROY, args), 0);
}

TEST(a_hang_cancels_a_job_that_still_waits_for_another_context) {
    Copier copier;
    const uint32_t done = copier.sync_object();
    Job producer = copy_job(copier.job.program, copier.from, copier.buffer());
    Job hang = hanging_job(copier);
    hang.out = producer.in = {{copier.sync_object()}};
    producer.out = copier.job.in = {{copier.sync_object()}};
    copier.job.out = {{done}};
    const uint32_t other = copier.context();

    copier.hold_engine();
    copier.submit(copier.queue, {hang});
    copier.submit(other, {producer});
    const int refusal = copier.try_submit(copier.queue, {copier.job.args()});
    copier.release_engine();
    // A node has no gate, and may have banned the context already.
    if (refusal == -ECANCELED && !testing_the_mock())
        return;
    assert_int_equal(refusal, 0);
    assert_int_equal(copier.wait(done), 0);
    assert_cancelled(copier.status(copier.queue, 2).error);
    assert_int_equal(copier.wait(producer.out[0].handle), 0);
    assert_int_equal(copier.status(other, 1).error, 0);
}

TEST(a_new_context_works_after_every_hang) {
    Copier copier;
    const Job hang = hanging_job(copier);
    for (uint16_t round = 0; round < 4; ++round) {
        assert_true(copier.run(copier.queue, {hang}) == Errors{-ETIMEDOUT});
        copier.queue = copier.context();
        copier.from.fill(round);
        assert_true(copier.run(copier.queue, {copier.job}) == Errors{0});
        assert_true(copier.to.starts_like(copier.from));
    }
}

TEST(another_contexts_job_that_waited_for_a_hung_one_runs) {
    Copier copier;
    Job hang = hanging_job(copier);
    hang.out = copier.job.in = {{copier.sync_object()}};
    const uint32_t other = copier.context();
    copier.job.out = {{copier.sync_object()}};
    copier.hold_engine();
    copier.submit(other, {hang});
    copier.submit(copier.queue, {copier.job});
    copier.release_engine();
    assert_int_equal(copier.wait(copier.job.out[0].handle), 0);
    assert_true(copier.to.starts_like(copier.from));
    assert_int_equal(copier.status(other, 1).error, -ETIMEDOUT);
}
