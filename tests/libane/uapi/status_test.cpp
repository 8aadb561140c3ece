// SPDX-License-Identifier: MIT
#include "tests/libane/uapi/client.hpp"

#include "tests/support/unit.hpp"

using namespace uapi;

TEST(each_context_counts_its_jobs_from_one) {
    Copier copier;
    assert_int_equal(copier.submit(copier.queue, {copier.job, copier.job}), 1);
    assert_int_equal(copier.submit(copier.queue, {copier.job}), 3);
    assert_int_equal(copier.submit(copier.context(), {copier.job}), 1);
}

TEST(bad_status_requests_are_refused) {
    Copier copier;
    copier.submit(copier.queue, {copier.job});
    const auto ask = [&](drm_ane_job_status args) {
        return copier.call(DRM_IOCTL_ANE_JOB_STATUS, args);
    };
    assert_int_equal(ask({copier.queue, 0, 1}), 0);
    assert_int_equal(ask({copier.queue, 1, 1}), -EINVAL);
    assert_int_equal(ask({copier.queue, 0, 0}), -ENOENT);
    assert_int_equal(ask({copier.queue, 0, 2}), -ENOENT);
    assert_int_equal(ask({no_handle, 0, 1}), -ENOENT);
}
