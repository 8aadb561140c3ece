// SPDX-License-Identifier: MIT
#include "tests/libane/uapi/client.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/unit.hpp"

using namespace uapi;

namespace {

int export_buffer(Client& client, const Buffer& buffer) {
    drm_prime_handle args = {buffer.handle, DRM_CLOEXEC | DRM_RDWR};
    assert_int_equal(client.call(DRM_IOCTL_PRIME_HANDLE_TO_FD, args), 0);
    return args.fd;
}

uint32_t import_and_close(Client& client, int file) {
    drm_prime_handle args = {.fd = file};
    assert_int_equal(client.call(DRM_IOCTL_PRIME_FD_TO_HANDLE, args), 0);
    close(file);
    return args.handle;
}

} // namespace

TEST(a_job_writes_to_another_files_buffer) {
    Client owner;
    Copier copier;
    const Buffer shared = owner.buffer();
    copier.job.bindings[1].handle = import_and_close(copier, export_buffer(owner, shared));
    assert_true(copier.run(copier.queue, {copier.job}) == Errors{0});
    assert_true(shared.starts_like(copier.from));
}

TEST(a_buffer_comes_back_under_its_own_handle) {
    Copier copier;
    assert_int_equal(import_and_close(copier, export_buffer(copier, copier.to)), copier.to.handle);
}

TEST(bad_exports_and_imports_are_refused) {
    Client client;
    const auto out = DRM_IOCTL_PRIME_HANDLE_TO_FD, in = DRM_IOCTL_PRIME_FD_TO_HANDLE;
    assert_int_equal(client.call(out, drm_prime_handle{no_handle}), -ENOENT);
    assert_int_equal(client.call(out, drm_prime_handle{client.buffer().handle, 1}), -EINVAL);
    assert_int_equal(client.call(in, drm_prime_handle{.fd = -1}), -EBADF);

    const int unsealed = memfd_create("unsealed", MFD_CLOEXEC);
    assert_int_equal(ftruncate(unsealed, client.info().page_size), 0);
    assert_int_equal(client.call(in, drm_prime_handle{.fd = unsealed}), -EINVAL);
    close(unsealed);
}
