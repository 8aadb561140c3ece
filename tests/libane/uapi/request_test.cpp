// SPDX-License-Identifier: MIT
// Structures from older and newer headers: the request's size says how much the caller has.
#include "tests/libane/uapi/client.hpp"

#include "tests/support/unit.hpp"

using namespace uapi;

namespace {

constexpr unsigned long request(unsigned long like, size_t size,
                                unsigned direction = _IOC_READ | _IOC_WRITE) {
    return _IOC(direction, _IOC_TYPE(like), _IOC_NR(like), size);
}

struct LongerQuery {
    drm_ane_query known;
    uint64_t unknown;
};

} // namespace

TEST(a_shorter_structure_reads_as_zeros_beyond_its_end) {
    Client client;
    drm_ane_query args = {.pointer = 1};
    const size_t size = offsetof(drm_ane_query, pointer);
    assert_int_equal(client.call(request(DRM_IOCTL_ANE_QUERY, size), args), 0);
    assert_int_equal(args.size, sizeof(drm_ane_device_info));
    assert_int_equal(args.pointer, 1);
}

TEST(a_shorter_structure_is_not_written_beyond_its_end) {
    Client client;
    drm_ane_legacy_bo_init args = {.size = 1, .offset = 7};
    const size_t size = offsetof(drm_ane_legacy_bo_init, offset);
    assert_int_equal(client.call(request(DRM_IOCTL_ANE_LEGACY_BO_INIT, size), args), 0);
    assert_int_not_equal(args.handle, 0);
    assert_int_equal(args.offset, 7);
}

TEST(an_empty_structure_is_all_zeros) {
    Client client;
    assert_int_equal(client.device->ioctl(request(DRM_IOCTL_ANE_QUERY, 0), nullptr), 0);
    assert_int_equal(client.device->ioctl(request(DRM_IOCTL_ANE_BO_CREATE, 0), nullptr), -EINVAL);
}

TEST(the_end_of_a_longer_structure_is_ignored_and_comes_back_unchanged) {
    Client client;
    LongerQuery args = {.unknown = 7};
    assert_int_equal(client.call(request(DRM_IOCTL_ANE_QUERY, sizeof args), args), 0);
    assert_int_equal(args.known.size, sizeof(drm_ane_device_info));
    assert_int_equal(args.unknown, 7);
}

TEST(a_structure_is_copied_only_in_the_requests_direction) {
    Client client;
    LongerQuery args = {.unknown = 7};
    assert_int_equal(client.call(request(DRM_IOCTL_ANE_QUERY, sizeof args, _IOC_WRITE), args), 0);
    assert_true(args.known.size == 0 && args.unknown == 7);

    args.known.type = 99;
    assert_int_equal(client.call(request(DRM_IOCTL_ANE_QUERY, sizeof args, _IOC_READ), args), 0);
    assert_int_equal(args.known.size, sizeof(drm_ane_device_info));
    assert_true(args.known.type == 0 && args.unknown == 0);
}
