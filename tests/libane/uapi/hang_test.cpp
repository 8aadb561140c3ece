// SPDX-License-Identifier: MIT
#include "tests/libane/uapi/client.hpp"

#include "tests/support/unit.hpp"

using namespace uapi;

namespace {

Job hanging_job(Copier& copier) {
    return copy_job(copier.program({sample::copy_task(), sample::hanging_task()}), copier.from,
                    copier.buffer());
}

} // namespace

TEST(a_hung_job_fails_alone) {
    Copier copier;
    const Job before = copy_job(copier.job.program, copier.from, copier.buffer());
    const Errors errors = copier.run(copier.queue, {before, hanging_job(copier), copier.job});
    assert_true(errors == (Errors{0, -ETIMEDOUT, 0}));
    assert_true(copier.to.starts_like(copier.from));
    if (testing_the_mock())
        unit::assert_contains(copier.device->diagnosis(), "task 1: common.tile_height");
}

TEST(the_engine_recovers_every_time) {
    Copier copier;
    const Job hang = hanging_job(copier);
    for (uint16_t round = 0; round < 4; ++round) {
        assert_true(copier.run(copier.queue, {hang}) == Errors{-ETIMEDOUT});
        copier.from.fill(round);
        assert_true(copier.run(copier.queue, {copier.job}) == Errors{0});
        assert_true(copier.to.starts_like(copier.from));
    }
}

TEST(a_job_that_waited_for_a_hung_one_runs) {
    Copier copier;
    Job hang = hanging_job(copier);
    hang.out = copier.job.in = {{copier.sync_object()}};
    const uint32_t other = copier.context();
    copier.submit(other, {hang});
    assert_true(copier.run(copier.queue, {copier.job}) == Errors{0});
    assert_int_equal(copier.status(other, 1).error, -ETIMEDOUT);
}
