// SPDX-License-Identifier: MIT
#include "tests/libane/uapi/client.hpp"

#include <algorithm>

#include "tests/support/unit.hpp"

using namespace uapi;

namespace {

int create(Client& client, drm_ane_bo_create args) {
    return client.call(DRM_IOCTL_ANE_BO_CREATE, args);
}

} // namespace

TEST(a_buffer_is_whole_pages_of_zeros) {
    Client client;
    const uint32_t page = client.info().page_size;
    const Buffer buffer = client.buffer(page + 1);
    assert_int_equal(buffer.values.size_bytes(), 2 * page);
    assert_int_equal(std::ranges::max(buffer.values), 0);
}

TEST(mappings_share_memory_and_outlive_the_handle) {
    Client client;
    const Buffer first = client.buffer();
    const Buffer second = client.map(first.handle, first.values.size_bytes());
    assert_int_equal(client.call(DRM_IOCTL_GEM_CLOSE, drm_gem_close{first.handle}), 0);
    first.fill();
    assert_true(second.starts_like(first));
    assert_int_equal(client.call(DRM_IOCTL_GEM_CLOSE, drm_gem_close{first.handle}), -EINVAL);
}

TEST(bad_buffers_are_refused) {
    Client client;
    assert_int_equal(create(client, {.size = 0}), -EINVAL);
    assert_int_equal(create(client, {.size = 1, .flags = 1}), -EINVAL);
    assert_int_equal(create(client, {.size = UINT64_MAX}), -ENOSPC);
}

TEST(a_buffer_must_fit_what_is_left_of_the_address_space) {
    Client client;
    client.buffer();
    assert_int_equal(create(client, {.size = client.info().address_space_size}), -ENOSPC);
}

TEST(bad_mappings_are_refused) {
    Client client;
    const Buffer buffer = client.buffer();
    const auto request = DRM_IOCTL_ANE_BO_MMAP_OFFSET;
    assert_int_equal(client.call(request, drm_ane_bo_mmap_offset{no_handle}), -ENOENT);
    assert_int_equal(client.call(request, drm_ane_bo_mmap_offset{buffer.handle, 1}), -EINVAL);

    drm_ane_bo_mmap_offset args = {buffer.handle};
    assert_int_equal(client.call(request, args), 0);
    assert_null(client.device->mmap(2 * buffer.values.size_bytes(), args.offset));
    assert_int_equal(errno, EINVAL);
    assert_null(client.device->mmap(buffer.values.size_bytes(), 0));
    assert_int_equal(errno, EINVAL);
}
