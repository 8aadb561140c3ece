// SPDX-License-Identifier: MIT
#include "tests/libane/uapi/client.hpp"

#include "tests/support/unit.hpp"

using namespace uapi;

TEST(bad_contexts_are_refused) {
    Client client;
    const auto create = [&](drm_ane_context_create args) {
        return client.call(DRM_IOCTL_ANE_CONTEXT_CREATE, args);
    };
    assert_int_equal(create({.flags = 1}), -EINVAL);
    assert_int_equal(create({.pad = 1}), -EINVAL);
    assert_int_equal(create({.priority = DRM_ANE_PRIORITY_LOWEST - 1}), -EINVAL);
    assert_int_equal(create({.priority = DRM_ANE_PRIORITY_HIGHEST + 1}), -EINVAL);
    assert_int_equal(create({.priority = DRM_ANE_PRIORITY_HIGHEST}),
                     client.info().max_priority == DRM_ANE_PRIORITY_HIGHEST ? 0 : -EACCES);
}

TEST(a_context_is_destroyed_once) {
    Copier copier;
    const auto request = DRM_IOCTL_ANE_CONTEXT_DESTROY;
    assert_int_equal(copier.call(request, drm_ane_context_destroy{copier.queue, 1}), -EINVAL);
    assert_int_equal(copier.call(request, drm_ane_context_destroy{copier.queue}), 0);
    assert_int_equal(copier.call(request, drm_ane_context_destroy{copier.queue}), -ENOENT);
    assert_int_equal(copier.try_submit(copier.queue, {copier.job.args()}), -ENOENT);
}

TEST(the_jobs_of_a_destroyed_context_still_signal) {
    Copier copier;
    copier.job.program = copier.slow_program();
    copier.job.out = {{copier.sync_object()}};
    copier.hold_engine();
    copier.submit(copier.queue, {copier.job, copier.job, copier.job});
    drm_ane_context_destroy args = {copier.queue};
    assert_int_equal(copier.call(DRM_IOCTL_ANE_CONTEXT_DESTROY, args), 0);
    copier.assert_held(copier.job.out[0].handle);
    copier.release_engine();
    assert_int_equal(copier.wait(copier.job.out[0].handle), 0);
}
